// A small app, for the examples of docs/rendering.md. Its site has no /api/me.
(async () => {
  const me = await fetch("/api/me").catch(() => null);
  document.getElementById("root").innerHTML = `<h1>Kind of Blue</h1><p>In stock</p><p>${me?.ok ? "Hello" : "Sign in"}</p>`;
})();
