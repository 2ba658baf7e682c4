package pagetext

import (
	"fmt"
	"maps"
	"testing"
)

func TestPricesAreReadAsTheyLook(t *testing.T) {
	const dollars, euros, bare = `\$\s*[\d,.]+`, `[\d,.]+ ?€`, `[\d,.]*\d`
	for _, c := range []struct {
		html, expression string
		prices           []float64
	}{
		{`$299<sup>99</sup>`, dollars, []float64{299.99}},
		{`<sup>$</sup>1,299<SUP class=c><span>95</span></SUP>/mo`, dollars, []float64{1299.95}},
		{"<b>$299</b>\n  <sup>\n    99\n  </sup>", bare, []float64{299.99}},
		{`<span>$</span><span>299</span><span>99</span>`, `\$\d+`, []float64{299.99}},
		{`<span>299<span>.</span></span><span>99</span>`, bare, []float64{299.99}},
		{`$<strong>299</strong> <span>.99</span>`, bare, []float64{299.99}},
		{`1.299<small>99</small> €`, euros, []float64{1299.99}},
		{`299,<sup>99</sup>&nbsp;€`, `\d+,\d\d €`, []float64{299.99}},
		{`<div class=price-whole>499</div> <div class="price__cents">99</div>`, bare, []float64{499.99}},
		{`499<sup>€99</sup>`, bare, []float64{499.99, 499.99}},
		{`1 499 €<sup>99</sup>`, euros, []float64{1499.99}},
		{`$299⁹⁹`, dollars, []float64{299.99}},
		{`$299<!-- -->.<!-- -->99`, dollars, []float64{299.99}},
		{`$2<!-- -->99`, dollars, []float64{299}},
		{`$<i>2</i><i>9</i><i>9</i>`, dollars, []float64{299}},
		{`$299<sup>1</sup>`, dollars, []float64{299}},
		{`$299.99<sup>12</sup>`, dollars, []float64{299.99}},
		{`<span>$299</span><span>4.5 stars</span>`, dollars, []float64{299}},
		{`<span>$299</span><span>25% off</span>`, dollars, []float64{299}},
		{`<span>$299</span><span>12 customer reviews</span>`, dollars, []float64{299}},
		{`<del>39</del><ins>29</ins>`, bare, []float64{39, 29}},
		{`<span>€39</span><span>€29</span>`, bare, []float64{39, 29}},
		{`<span>39€</span><span>29€</span>`, bare, []float64{39, 29}},
		{`<span>38</span> <span>40</span>, <b>42</b>`, bare, []float64{38, 40, 42}},
		{`<table><td>299</td><td class=text-center>12</td></table>`, bare, []float64{299, 12}},
	} {
		var terms []string
		want := map[string]int{}
		for _, limit := range c.prices {
			terms = append(terms, fmt.Sprintf("below:%.4f:%s", limit+0.005, c.expression), fmt.Sprintf("above:%.4f:%s", limit-0.005, c.expression))
		}
		for i, term := range terms {
			want[term] = 0
			for _, price := range c.prices {
				if limit := c.prices[i/2]; price == limit || (price < limit) == (i%2 == 0) {
					want[term]++
				}
			}
		}
		search, err := NewSearch(terms, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := search.CountPage(Page{Body: []byte(c.html), ContentType: "text/html"}); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %v and error %v, want the prices %v", c.html, got, err, c.prices)
		}
	}
}

func TestOtherTermsReadAPriceAsFindDoes(t *testing.T) {
	search, _ := NewSearch([]string{"$29999", `below:300:\$[\d.]+`}, Options{})
	found := new(Findings)
	counts, err := search.CountPage(Page{Body: []byte("<b>$299</b><b>99</b>"), ContentType: "text/html", Findings: found})
	if err != nil || len(counts) != 2 || found.Matches.TermsFound() != 2 {
		t.Errorf("got %v, %+v and error %v", counts, found.Matches, err)
	}
}
