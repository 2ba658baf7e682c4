// This runs in each document before the page's own scripts.
(() => {
  if (window === top && location.protocol !== "about:") {
    // These outlast a page in its process, where a wipe from outside may come too late.
    window.name = "";
    try { sessionStorage.clear(); localStorage.clear(); } catch {}
  }

  // A mailto: or the like would start another program.
  window.navigation?.addEventListener("navigate", event => {
    if (!/^(https?|about):/.test(event.destination.url)) event.preventDefault();
  });

  // Earlier pages have run this tab's clock ahead, so take that off the date.
  const clock = Date.now, ahead = location.protocol === "about:" ? 0 : Math.round(clock() - performance.timeOrigin);
  if (ahead > 1000) {
    const now = Date.now = () => clock() - ahead;
    window.Date = Date.prototype.constructor = new Proxy(Date, {
      construct: (date, args, target) => Reflect.construct(date, args.length > 0 ? args : [now()], target),
      apply: date => String(new date(now())),
    });
  }

  // Frames and idle periods come in real time, so put them on the page's clock.
  const later = setTimeout.bind(window), cancel = clearTimeout.bind(window);
  window.requestAnimationFrame = callback => later(() => callback(performance.now()), 16);
  window.requestIdleCallback = callback => later(() => {
    const end = Date.now() + 50;
    let asked = 0; // the clock stands still while a script runs
    callback({didTimeout: false, timeRemaining: () => Math.max(0, end - Date.now() - asked++)});
  }, 16);
  window.cancelAnimationFrame = window.cancelIdleCallback = id => cancel(id);

  // So do messages between ports, by which React and others schedule their work.
  const peers = new WeakMap(), postMessage = MessagePort.prototype.postMessage;
  window.MessageChannel = new Proxy(MessageChannel, {construct(...call) {
    const channel = Reflect.construct(...call);
    peers.set(channel.port1, channel.port2).set(channel.port2, channel.port1);
    return channel;
  }});
  MessagePort.prototype.postMessage = function (data, ...transfer) {
    const peer = peers.get(this);
    if (peer?.onmessage && data !== Object(data) && transfer.length === 0) {
      later(() => peer.dispatchEvent(new MessageEvent("message", {data})));
    } else {
      peers.delete(this); // later messages must not overtake this one
      postMessage.call(this, data, ...transfer);
    }
  };

  // Some work goes on in real time, and the page's clock does not wait for it.
  // isWorking reports whether any is under way, or has ended late since the last call.
  const tasks = new Set(), now = performance.now.bind(performance);
  let endedLate = false;
  function begin(task = {}) {
    const start = now();
    tasks.add(task);
    return () => { endedLate = tasks.delete(task) && now() - start > 100 || endedLate; };
  }
  function isWorking() {
    const working = tasks.size > 0 || endedLate;
    endedLate = false;
    return working;
  }
  Object.defineProperty(window, "__urltrackIsWorking", {value: isWorking});

  // after shows each call of some methods to a function, with its result.
  function after(owner, names, see) {
    for (const name of names.split(" ").filter(name => owner?.[name])) {
      owner[name] = new Proxy(owner[name], {apply(method, self, args) {
        const result = method.apply(self, args);
        return see(result, self, args) ?? result;
      }});
    }
  }
  const promised = promise => promise.finally(begin());
  const signalled = (...events) => target => {
    const end = begin(target);
    for (const event of events) target.addEventListener(event, end, {once: true});
  };
  after(WebAssembly, "compile compileStreaming instantiate instantiateStreaming", promised);
  after(window.SubtleCrypto?.prototype, "decrypt encrypt deriveBits deriveKey digest generateKey importKey sign verify", promised);
  after(Response.prototype, "arrayBuffer blob bytes json text", promised);
  after(Blob.prototype, "arrayBuffer bytes text", promised);
  after(window.CacheStorage?.prototype, "open match keys", promised);
  after(window.Cache?.prototype, "add addAll match put", promised);
  after(IDBFactory.prototype, "open", signalled("success", "error", "blocked"));
  after(IDBDatabase.prototype, "transaction", signalled("complete", "abort"));
  after(FileReader.prototype, "readAsText readAsArrayBuffer", (_, reader) => signalled("loadend")(reader));

  // A worker is at work from its start, or a message to it, until it answers.
  const answered = signalled("message", "error");
  after(Worker.prototype, "postMessage", (_, worker) => answered(worker));
  window.Worker = new Proxy(Worker, {construct(...call) {
    const worker = Reflect.construct(...call);
    return answered(worker), worker;
  }});

  // An observer is first called when the next frame is drawn.
  for (const Observer of [IntersectionObserver, ResizeObserver]) {
    const observe = Observer.prototype.observe;
    let probe;
    after(Observer.prototype, "observe", () => {
      if (probe) return;
      const end = begin();
      probe = new Observer(() => { probe.disconnect(); probe = null; end(); });
      observe.call(probe, document.documentElement);
    });
  }

  // The text in a closed shadow tree could not be read.
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) { return attachShadow.call(this, {...options, mode: "open"}); };

  // These would have no network. Without them, a page does the work itself.
  delete window.SharedWorker;
  if (window.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = () => new Promise(() => {});
})();
