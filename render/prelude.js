// This runs in each document before the page's own scripts.
(() => {
  if (window === top && location.protocol === "about:") return; // an idle tab
  const {Promise} = window; // some frameworks replace it
  if (window === top) {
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
  const nextFrame = requestAnimationFrame.bind(window);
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

  // An observer is first called, and an animation's events are sent, when the next frame is drawn.
  let wantsFrame = false;
  for (const Observer of [IntersectionObserver, ResizeObserver]) after(Observer.prototype, "observe", () => { wantsFrame = true; });
  async function draw() {
    for (const _ of ["the frame", "the tasks that it queued"]) await new Promise(nextFrame);
  }

  // Animations advance only with frames, so each is finished when its time is up on the page's clock.
  const roots = [document], timed = new WeakSet();
  function finishInTime(animation) {
    const {endTime, localTime} = animation.effect?.getComputedTiming() ?? {};
    const left = (animation.playbackRate > 0 ? endTime - localTime : localTime) / Math.abs(animation.playbackRate);
    if (timed.has(animation) || animation.playState !== "running" || !Number.isFinite(left)) return;
    timed.add(animation);
    later(() => {
      timed.delete(animation);
      if (animation.playState === "running") animation.finish();
      wantsFrame = true;
    }, Math.min(left, 2 ** 31 - 1));
  }
  after(Element.prototype, "animate", finishInTime);
  after(Animation.prototype, "play reverse", (_, animation) => finishInTime(animation));

  // After each change, styles are worked out as for a frame, which starts their animations and transitions.
  let isStale = false;
  const changes = new MutationObserver(() => restyleSoon());
  const watchChanges = root => changes.observe(root, {subtree: true, childList: true, attributes: true});
  function restyleSoon() {
    if (isStale) return;
    isStale = true;
    changes.disconnect();
    later(() => {
      isStale = false;
      for (const root of roots) {
        root.getAnimations().forEach(finishInTime);
        watchChanges(root);
      }
    }, 8);
  }
  document.addEventListener("load", restyleSoon, true); // of a style sheet
  restyleSoon();

  // A view transition would wait for frames too, so its update is made without one.
  if (document.startViewTransition) Document.prototype.startViewTransition = function (options) {
    const update = typeof options === "function" ? options : options?.update;
    const done = new Promise(later).then(() => update?.()).then(() => {});
    return {updateCallbackDone: done, ready: done, finished: done, types: new Set(options?.types), skipTransition() {}};
  };

  // The browser loads no picture. Those that a script waits for are fetched by pictures.go.
  const watched = new Set(), tried = new WeakMap();
  const picture = HTMLImageElement.prototype;
  picture.addEventListener = function (type, ...rest) {
    if (type === "load" || type === "error") watched.add(this);
    return EventTarget.prototype.addEventListener.call(this, type, ...rest);
  };
  for (const name of ["onload", "onerror"]) {
    const {get, set} = Object.getOwnPropertyDescriptor(HTMLElement.prototype, name);
    Object.defineProperty(picture, name, {configurable: true, get, set(handler) { watched.add(this); set.call(this, handler); }});
  }
  picture.decode = function () {
    if (tried.get(this) === this.src && this.naturalWidth > 0) return Promise.resolve();
    return new Promise((resolve, reject) => {
      this.addEventListener("load", () => resolve());
      this.addEventListener("error", () => reject(new DOMException("The picture cannot be decoded.", "EncodingError")));
    });
  };
  function isAwaited(image) {
    const react = image[Object.keys(image).find(key => key.startsWith("__reactProps"))]; // it listens to every picture
    const isFarBelow = image.loading === "lazy" && image.getBoundingClientRect().top > 2 * innerHeight;
    return image.src && tried.get(image) !== image.src && (!react || react.onLoad || react.onError) && !isFarBelow;
  }
  let asked = [];
  function awaitedPictures() {
    for (const root of roots) root.querySelectorAll("img[onload], img[onerror]").forEach(image => watched.add(image));
    asked = [...watched].filter(isAwaited);
    return asked.map(image => tried.set(image, image.src).get(image));
  }
  function showPictures(sizes) {
    asked.forEach((image, i) => {
      const {width, height} = /^(data:image\/|blob:)/.test(image.src) ? {width: 1, height: 1} : sizes[i];
      const values = {complete: true, naturalWidth: width, naturalHeight: height};
      for (const name in values) Object.defineProperty(image, name, {configurable: true, value: values[name]});
      image.dispatchEvent(new Event(width > 0 ? "load" : "error"));
    });
  }

  async function pendingWork() {
    const drew = wantsFrame;
    wantsFrame = false;
    if (drew) await draw();
    return {drew, working: isWorking(), pictures: awaitedPictures()};
  }
  Object.defineProperty(window, "__urltrack", {value: {pendingWork, showPictures}});

  // The text in a closed shadow tree could not be read.
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, {...options, mode: "open"});
    roots.push(root);
    restyleSoon();
    return root;
  };

  // These would have no network. Without them, a page does the work itself.
  delete window.SharedWorker;

  // A service worker is never run. If its script is there, it seems to be, and controls no page.
  if (window.ServiceWorkerContainer) {
    const ready = Promise.withResolvers(), fetch = window.fetch.bind(window);
    Object.defineProperty(ServiceWorkerContainer.prototype, "ready", {get: () => ready.promise});
    ServiceWorkerContainer.prototype.register = async (url, options) => {
      const scriptURL = new URL(url, document.baseURI).href;
      if (!(await fetch(scriptURL)).ok) throw new TypeError("Failed to register a ServiceWorker");
      const registration = Object.assign(new EventTarget(), {
        scope: options?.scope ? new URL(options.scope, document.baseURI).href : new URL(".", scriptURL).href,
        active: Object.assign(new EventTarget(), {scriptURL, state: "activated", postMessage() {}}),
        installing: null,
        waiting: null,
        update: async () => registration,
        unregister: async () => true,
      });
      ready.resolve(registration);
      return registration;
    };
  }
})();
