// What the browser keeps. Where storage is blocked or full, a value lasts as long as the page.
function storage(name) {
  const unsaved = new Map();
  const area = {
    text(key) {
      try {
        return unsaved.get(key) ?? window[name].getItem(key) ?? "";
      } catch {
        return "";
      }
    },
    // Says whether it will outlast the page.
    saveText(key, text) {
      try {
        if (text) window[name].setItem(key, text);
        else window[name].removeItem(key);
        unsaved.delete(key);
        return true;
      } catch {
        unsaved.set(key, text);
        return false;
      }
    },
    list(key) {
      try {
        return JSON.parse(area.text(key)).filter(Boolean);
      } catch {
        return [];
      }
    },
    saveList: (key, list) => area.saveText(key, list.length ? JSON.stringify(list) : ""),
  };
  return area;
}

export const local = storage("localStorage");
export const session = storage("sessionStorage");
