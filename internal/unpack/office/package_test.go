package office

import "testing"

func TestRolesOfContentTypes(t *testing.T) {
	const open = "application/vnd.openxmlformats-officedocument."
	for contentType, want := range map[string]role{
		open + "wordprocessingml.document.main+xml":     mainPart,
		open + "wordprocessingml.document.glossary+xml": unseen,
		open + "presentationml.notesslide+xml":          prose,
		open + "presentationml.slidelayout+xml":         layout,
		open + "extended-properties+xml":                unseen,
		open + "oleobject":                              embedded,
		open + "spreadsheetml.printersettings":          unknown,
		"application/vnd.ms-excel.macrosheet+xml":       worksheet,
		"application/vnd.ms-excel.worksheet":            unknown,
		"application/vnd.ms-office.activex":             control,
		"application/vnd.ms-office.activex+xml":         prose,
		"application/xml":                               unknown,
		"image/svg+xml":                                 unknown,
		"text/html":                                     embedded,
	} {
		if got := roleOfContentType(contentType); got != want {
			t.Errorf("%s has the role %d, want %d", contentType, got, want)
		}
	}
}
