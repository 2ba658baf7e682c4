package crawlapi_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/urltrack/urltrack"
)

// loadSpec reads openapi.yaml, and makes its objects refuse the fields that it does not list.
var loadSpec = sync.OnceValues(func() (*openapi3.T, error) {
	loader := openapi3.NewLoader()
	spec, err := loader.LoadFromFile("../docs/openapi.yaml")
	if err != nil {
		return nil, err
	}
	for _, schema := range spec.Components.Schemas {
		for _, s := range append(slices.Collect(maps.Values(schema.Value.Properties)), schema) {
			if len(s.Value.Properties) > 0 {
				s.Value.AdditionalProperties.Has = new(false)
			}
		}
	}
	for _, text := range []string{"application/x-ndjson", "text/markdown", "application/xml", "text/html"} {
		openapi3filter.RegisterBodyDecoder(text, openapi3filter.PlainBodyDecoder)
	}
	return spec, spec.Validate(loader.Context)
})

func spec(t *testing.T) *openapi3.T {
	t.Helper()
	spec, err := loadSpec()
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

// conform checks an answer against openapi.yaml and, if it is a success, its request too.
func conform(t *testing.T, r *http.Request, answer *httptest.ResponseRecorder) {
	t.Helper()
	path := spec(t).Paths.Find(apiPath)
	request := &openapi3filter.RequestValidationInput{
		Request: r, Route: &routers.Route{Spec: spec(t), Path: apiPath, PathItem: path, Method: http.MethodGet, Operation: path.Get},
		Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
	err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: answer.Code, Header: answer.Header(),
		Body: io.NopCloser(bytes.NewReader(answer.Body.Bytes())), Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
	if err != nil {
		t.Errorf("the answer to %s breaks openapi.yaml: %v", r.URL, err)
	}
	if answer.Code != http.StatusOK {
		return
	}
	if err := openapi3filter.ValidateRequest(t.Context(), request); err != nil {
		t.Errorf("%s works, but openapi.yaml refuses it: %v", r.URL, err)
	}
	for name := range r.URL.Query() {
		if path.Get.Parameters.GetByInAndName("query", name) == nil {
			t.Errorf("openapi.yaml lacks the parameter %s", name)
		}
	}
	for name := range answer.Header() {
		if strings.HasPrefix(name, "Crawl-") && path.Get.Responses.Value(strconv.Itoa(answer.Code)).Value.Headers[name] == nil {
			t.Errorf("openapi.yaml lacks the header %s", name)
		}
	}
	if answer.Header().Get("Content-Type") != "application/x-ndjson" {
		return
	}
	for line := range strings.Lines(answer.Body.String()) {
		var page map[string]any
		if err := json.Unmarshal([]byte(line), &page); err != nil {
			t.Error(err)
		} else if err := spec(t).Components.Schemas["Page"].Value.VisitJSON(page); err != nil {
			t.Errorf("a line breaks openapi.yaml: %v", err)
		}
	}
}

func TestOpenAPIHasEveryField(t *testing.T) {
	for _, goType := range []reflect.Type{reflect.TypeFor[urltrack.PageNode](), reflect.TypeFor[urltrack.BrokenLink]()} {
		var fields []string
		for field := range goType.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && name != "-" {
				fields = append(fields, name)
			}
		}
		slices.Sort(fields)
		if listed := slices.Sorted(maps.Keys(spec(t).Components.Schemas[goType.Name()].Value.Properties)); !slices.Equal(listed, fields) {
			t.Errorf("%s has the fields\n%q, and openapi.yaml lists\n%q", goType.Name(), fields, listed)
		}
	}
}
