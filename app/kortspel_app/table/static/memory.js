// What the browser keeps: `kept` for all tabs and later visits, `keptInTab` across a reload.

function store(storage) {
  return {
    get: (key) => JSON.parse(storage.getItem(key)),
    set: (key, value) => storage.setItem(key, JSON.stringify(value)),
  };
}

export const kept = store(localStorage);
export const keptInTab = store(sessionStorage);
