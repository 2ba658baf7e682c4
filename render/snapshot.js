// This writes the page as HTML whose text is what the browser shows. It runs in
// a world of its own, where the page's scripts have changed no built-in.
(() => {
  const set = names => new Set(names.split(" "));
  const empty = set("area base br col embed hr img input link meta param source track wbr");
  const raw = set("script style");
  const childless = set("noscript template iframe noembed noframes");
  const blocks = set("address article aside blockquote button caption center dd details dialog dir div dl dt " +
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li listing main menu nav ol " +
    "p pre search section summary table tbody td tfoot th thead tr ul");
  const entities = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"};
  const escape = text => text.replace(/[&<>"\r]/g, c => entities[c]);
  const isDocsify = document.querySelector("article#main.markdown-section") !== null;
  const littleText = 200; // beside a notice that it is loading, so many characters are only a page's heading and menu
  const out = ["<!DOCTYPE html>"];

  // A form's fields hide its properties of the same name.
  const getter = (type, name) => {
    const get = Object.getOwnPropertyDescriptor(type.prototype, name).get;
    return node => get.call(node);
  };
  const childNodes = getter(Node, "childNodes"), attributes = getter(Element, "attributes");
  const localName = getter(Element, "localName"), shadowRoot = getter(Element, "shadowRoot");

  const attribute = (element, name) => Element.prototype.getAttribute.call(element, name) ?? "";

  // Shadow trees are flattened, as they are drawn.
  function children(element) {
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length > 0 ? assigned : childNodes(shadowRoot(element) ?? element);
  }

  // display returns "block" or "inline" where style sheets overrule the tag.
  function display(name, style) {
    const inline = /^(inline|contents|ruby|math)/.test(style.display);
    if (!blocks.has(name)) return inline ? "" : "block";
    const spaced = () => ["marginLeft", "marginRight", "paddingLeft", "paddingRight"].some(side => parseFloat(style[side]) > 0);
    return inline && style.display !== "contents" && name !== "button" && !spaced() ? "inline" : "";
  }

  // startTag leaves off whatever would hide an element that is shown.
  function startTag(element, name, shown, visible, overruled) {
    let tag = "<" + name, style = "";
    const isField = element instanceof HTMLInputElement && element.type !== "hidden";
    if (isField && visible && element.value) tag += ` value="${escape(element.value)}"`;
    for (let {name: key, value} of attributes(element)) {
      if (key === "style" && shown) {
        style = value.replace(/(^|;)\s*(display|visibility)\s*:[^;]*/gi, "$1");
        continue;
      }
      if ((key === "hidden" || key === "popover") && shown || key === "value" && isField) continue;
      if (/["'<>\/=\s]/.test(key)) continue;
      // docsify writes the anchor of a heading as a query, which would make a page of each.
      if (key === "href" && isDocsify) value = value.replace(/^(#\/[^?#]*)\?id=([^&]*)$/, "$1#$2");
      tag += ` ${key}="${escape(value)}"`;
    }
    if (overruled) style = `display:${overruled};${style}`;
    return tag + (style ? ` style="${escape(style)}">` : ">");
  }

  let letters = 0, loading = false, showsOwnFrame = false;
  function writeText(text, style) {
    if (style?.textTransform === "uppercase") text = text.toUpperCase();
    if (style?.textTransform === "lowercase") text = text.toLowerCase();
    if (style?.textTransform === "capitalize") text = text.replace(/(?<![\p{L}\p{N}'’])\p{L}/gu, letter => letter.toUpperCase());
    if (style && /\S/.test(text)) {
      letters += text.trim().length;
      loading ||= /^\W*(loading|please wait)\b.{0,20}(\.\.\.|…)\s*$|^\W*(loading|please wait)\W*$/i.test(text);
    }
    out.push(escape(text));
  }

  // A hidden element keeps its tags, since its links are links all the same, and loses its text.
  const stack = [[document.documentElement, true]];
  while (stack.length > 0) {
    const item = stack.pop();
    if (typeof item === "string") {
      out.push(item);
      continue;
    }
    const [node, parentShown, parentStyle] = item;
    if (node instanceof Text) {
      if (parentShown && parentStyle.visibility === "visible") writeText(node.data, parentStyle);
      continue;
    }
    if (!(node instanceof Element)) continue;

    const name = localName(node), isHTML = node instanceof HTMLElement;
    if (name === "meta" && (node.hasAttribute("charset") || /^content-type$/i.test(node.httpEquiv))) continue;
    const style = parentShown ? getComputedStyle(node) : null;
    const shown = parentShown && style.display !== "none";
    const visible = shown && style.visibility === "visible";
    const plain = !isHTML || empty.has(name) || name === "html" || name === "body";
    out.push(startTag(node, name, shown, visible, shown && !plain ? display(name, style) : ""));
    if (isHTML && empty.has(name)) continue;
    stack.push(`</${name}>`);
    if (visible) {
      loading ||= attribute(node, "aria-busy") === "true";
      showsOwnFrame ||= (name === "iframe" || name === "frame") && node.src.startsWith(location.origin + "/");
    }

    if (raw.has(name)) {
      if (isHTML) out.push(node.textContent.replace(/<(?=\/script|\/style|!--)/gi, "\\u003c"));
    } else if (name === "title") {
      writeText(node.textContent);
    } else if (name === "textarea") {
      if (visible) writeText(node.value, style);
    } else if (!childless.has(name)) {
      // What a closed <details> holds is a click away, and counts as it does without rendering.
      const inside = shown && (style.contentVisibility !== "hidden" || node.hidden === "until-found");
      const nodes = children(node);
      for (let i = nodes.length - 1; i >= 0; i--) stack.push([nodes[i], inside, style]);
    }
  }

  return {
    url: location.href,
    html: out.join("").toWellFormed(),
    loading,
    blank: !showsOwnFrame && (letters === 0 || loading && letters < littleText),
    cookies: (() => { try { return document.cookie; } catch { return ""; } })(),
  };
})()
