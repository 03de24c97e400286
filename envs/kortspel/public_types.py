"""The classes that `kortspel` offers."""

from kortspel.engine.encoders import Encoder as Encoder
from kortspel.engine.events import Event as Event
from kortspel.engine.view import View as View
from kortspel.engine.views import Views as Views
from kortspel.interfaces.aec import CardEnv as CardEnv
from kortspel.interfaces.aec import Record as Record
from kortspel.interfaces.batch import Batch as Batch
from kortspel.interfaces.batch import Step as Step
from kortspel.interfaces.parallel import ParallelCardEnv as ParallelCardEnv
from kortspel.interfaces.table import Result as Result
