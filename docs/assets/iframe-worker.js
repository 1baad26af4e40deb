// The theme searches in a web worker, which browsers refuse to start for a page that is opened from disk.
// There, this class runs the worker's script in a hidden frame. The theme looks for "iframe-worker" in this
// file's name, and would otherwise fetch a script for the same job from the internet.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    constructor(url) {
      super();
      const frame = Object.assign(document.createElement("iframe"), { hidden: true, srcdoc: "<!doctype html>" });
      this.scope = new Promise((resolve) => {
        frame.onload = () => {
          const scope = frame.contentWindow;
          scope.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
          const script = scope.document.createElement("script");
          scope.document.head.append(Object.assign(script, { src: url, onload: () => resolve(scope) }));
        };
      });
      document.body.append(frame);
    }

    postMessage(data) {
      this.scope.then((scope) => scope.dispatchEvent(new MessageEvent("message", { data })));
    }
  };
}
