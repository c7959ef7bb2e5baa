// Keeps the visitor's place across a reload. Each page has its own entry, which lasts as long as the tab.
const memory = {
  key: `puzzlekit ${document.body.dataset.checksum}`,

  // A notebook's frame has no storage, and a browser may be set to refuse it. The page then simply starts afresh.
  read() {
    try {
      return JSON.parse(sessionStorage.getItem(this.key)) ?? {};
    } catch {
      return {};
    }
  },

  write(place) {
    try {
      sessionStorage.setItem(this.key, JSON.stringify({ ...this.read(), ...place }));
    } catch {
      // as for `read`
    }
  },
};
