// Bring each figure to life, on the first page and on those that Material's instant navigation swaps in.

let viewers = [];

const followAddress = () => viewers.some((viewer) => viewer.address.follow(location.hash));

function start() {
  const added = all(document, ".dg-viewer:not(.dg-live)").map((figure) => new Viewer(figure));
  viewers = [...viewers.filter((viewer) => viewer.figure.isConnected), ...added];
  followAddress();
}

window.addEventListener("hashchange", followAddress);
if (typeof document$ !== "undefined") document$.subscribe(start);
else if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
else start();
