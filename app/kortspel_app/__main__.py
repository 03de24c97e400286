from kortspel_app.main import main

main()
