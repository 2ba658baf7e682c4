package htmltree

import (
	"strings"
	"sync"

	"golang.org/x/net/html"
	a "golang.org/x/net/html/atom"
)

// startSVG takes <svg>, or a start tag inside it. The builder knows only SVG that holds no HTML.
func (b *builder) startSVG(atom a.Atom) {
	isSlashInValue := !b.IsSelfClosing() && strings.HasSuffix(b.Tag.In(b.Source), "/>")
	b.inexact = b.inexact || isSlashInValue || atom == a.Font || b.top().traits&inSVG != 0 && !b.IsForeign()
	t := inSVG
	if b.IsSelfClosing() {
		t |= void
	}
	b.pushElement(b.Name, node{span: b.Tag, atom: atom, kind: svgElement}, t)
}

// svgSpellings are the names in SVG that have capitals, by their lower case.
var svgSpellings = sync.OnceValues(func() (elements, attributes map[string]string) {
	byLowerCase := func(names string) map[string]string {
		spellings := map[string]string{}
		for name := range strings.FieldsSeq(names) {
			spellings[strings.ToLower(name)] = name
		}
		return spellings
	}
	return byLowerCase(svgElements), byLowerCase(svgAttributes)
})

const (
	svgElements = `altGlyph altGlyphDef altGlyphItem animateColor animateMotion animateTransform clipPath feBlend feColorMatrix
		feComponentTransfer feComposite feConvolveMatrix feDiffuseLighting feDisplacementMap feDistantLight feFlood feFuncA feFuncB
		feFuncG feFuncR feGaussianBlur feImage feMerge feMergeNode feMorphology feOffset fePointLight feSpecularLighting feSpotLight
		feTile feTurbulence foreignObject glyphRef linearGradient radialGradient textPath`
	svgAttributes = `attributeName attributeType baseFrequency baseProfile calcMode clipPathUnits diffuseConstant edgeMode filterUnits
		glyphRef gradientTransform gradientUnits kernelMatrix kernelUnitLength keyPoints keySplines keyTimes lengthAdjust
		limitingConeAngle markerHeight markerUnits markerWidth maskContentUnits maskUnits numOctaves pathLength patternContentUnits
		patternTransform patternUnits pointsAtX pointsAtY pointsAtZ preserveAlpha preserveAspectRatio primitiveUnits refX refY
		repeatCount repeatDur requiredExtensions requiredFeatures specularConstant specularExponent spreadMethod startOffset
		stdDeviation stitchTiles surfaceScale systemLanguage tableValues targetX targetY textLength viewBox viewTarget
		xChannelSelector yChannelSelector zoomAndPan`
)

// adjustSVG gives an element of SVG its namespaces and capitals.
func adjustSVG(n *html.Node) {
	n.Namespace = "svg"
	elements, attributes := svgSpellings()
	if name, ok := elements[n.Data]; ok {
		n.Data, n.DataAtom = name, a.Lookup([]byte(name))
	}
	for i := range n.Attr {
		switch attr := &n.Attr[i]; attr.Key {
		case "xlink:actuate", "xlink:arcrole", "xlink:href", "xlink:role", "xlink:show", "xlink:title", "xlink:type",
			"xml:lang", "xml:space", "xmlns:xlink":
			attr.Namespace, attr.Key, _ = strings.Cut(attr.Key, ":")
		default:
			if name, ok := attributes[attr.Key]; ok {
				attr.Key = name
			}
		}
	}
}
