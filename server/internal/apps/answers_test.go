package apps

import (
	"encoding/json"
	"strings"
	"testing"
)

const questions = `parameters:
- {variable: db.name, validation: "^[a-z]+$", invalidation: root, options: [Root], defaultValue: main}
- {variable: db.password, type: password, validation: "^.{4,}$"}
- {variable: db.size, type: number, min: 1, max: 5, defaultValue: "0"}
- {variable: limits.cpu, type: number}
- {variable: debug, type: boolean}
- {variable: tier, type: enum, options: [s, "1.10"], defaultValue: s}
- {variable: note, type: multiline}`

func TestAnswers(t *testing.T) {
	t.Parallel()
	app := appOf(t, questions)
	for _, tc := range []struct{ name, text, want string }{
		{"none", "", `{"db":{"name":"main","password":"","size":0},"limits":{},"note":"","tier":"s"}`},
		{"only a comment", "# none\n", `"name":"main"`},
		{"nulls and blanks", "db: {name: '', size: ~}\nlimits:", `{"name":"main","password":"","size":0}`},
		{"number", "db: {size: 5}", `"size":5}`},
		{"quoted number", `db: {size: " 1"}`, `"size":1}`},
		{"the default, sent back", "db: {size: 0}", `"size":0}`},
		{"large number", "limits: {cpu: 9007199254740993}", `"cpu":9007199254740993}`},
		{"boolean", "debug: true", `"debug":true`},
		{"quoted boolean", `debug: "0"`, `"debug":false`},
		{"YAML's boolean", "debug: Yes", `"debug":true`},
		{"text that looks like a number", "tier: 1.10\ndb: {password: 0123}", `"password":"0123"`},
		{"text that looks like a boolean", "note: no", `"note":"no"`},
		{"a template is text", `note: "{{ .Release.Name }}"`, `"note":"{{ .Release.Name }}"`},
		{"an option passes the patterns", "db: {name: Root}", `"name":"Root"`},
		{"dotted key", "db.size: 2", `"size":2}`},
		{"from Windows", "\ufeff---\r\nnote: |\r\n  a\r\n  b\r\n---\r\n", `"note":"a\nb\n"`},
		{"JSON", `{"note":"\ud83d\ude00\/","tier":1.10,"db":{"size":3,"name":null},"debug":false}`, `"size":3},"debug":false,"limits":{},"note":"😀/","tier":"1.10"`},
		{"alias", "note: &n abc\ndb: {name: *n}", `"name":"abc"`},
	} {
		checked, faults := checkAnswers(app, tc.text, false)
		if got, _ := json.Marshal(checked.values); len(faults) > 0 || !strings.Contains(string(got), tc.want) {
			t.Errorf("%s: got %s and %v, want %s", tc.name, got, faults, tc.want)
		}
	}
}

func TestFaultsQuoteNoAnswer(t *testing.T) {
	t.Parallel()
	app := appOf(t, questions)
	for text, want := range map[string]string{
		"db: {name: s3c}":             "parameters.db.name: Invalid value: must match ^[a-z]+$",
		"db: {name: rooted}":          "parameters.db.name: Invalid value: must not match root",
		"db: {password: s3c}":         "parameters.db.password: Invalid value: must match",
		"db: {password: [s3c]}":       "parameters.db.password: Invalid value: must be a single value",
		"db: {password:s3c}":          "parameters.db.password: Forbidden: the app has no such parameter",
		"db: {pasword: s3c}":          "parameters.db.pasword: Forbidden: the app has no such parameter, only db.name, db.password",
		"db: {password: *s3c}":        "parameters: Invalid value: invalid YAML",
		"db: s3c":                     "parameters.db: Invalid value: must be a mapping",
		"db: {size: 6}":               "parameters.db.size: Invalid value: must be at most 5",
		"db: {size: -1}":              "parameters.db.size: Invalid value: must be at least 1",
		"db: {size: 1.5}":             "parameters.db.size: Invalid value: must be an integer",
		"db: {size: 1}\ndb.size: 2":   "parameters.db.size: Forbidden: it is answered twice",
		"debug: s3c":                  "parameters.debug: Invalid value: must be true or false",
		"tier: s3c":                   "parameters.tier: Invalid value: must be one of s, 1.10",
		"s3c":                         "parameters: Invalid value: must be a YAML mapping",
		"note: a\n---\nnote: s3c":     "parameters: Invalid value: the YAML holds more than one document",
		"db: &loop {db: *loop}":       "parameters: Invalid value",
		strings.Repeat("#s3c", 20000): "parameters: Too long",
	} {
		_, faults := checkAnswers(app, text, false)
		if len(faults) != 1 || !strings.HasPrefix(faults[0].Error(), want) || strings.Contains(faults[0].Error(), "s3c") {
			t.Errorf("%.40q: got %v, want %s", text, faults, want)
		}
	}
}

func TestRequiredAnswersAndPasswords(t *testing.T) {
	t.Parallel()
	app := appOf(t, `parameters:
- {variable: a, type: password, required: true}
- {variable: b, type: password, required: true, defaultValue: preset}
- {variable: c, type: boolean, required: true}`)
	if _, faults := checkAnswers(app, "a: ''", false); faults.ToAggregate().Error() != "[parameters.a: Required value, parameters.c: Required value]" {
		t.Errorf("without answers: %v", faults)
	}
	if checked, faults := checkAnswers(app, "{a: given, c: false}", false); len(faults) > 0 || checked.values["a"] != "given" || checked.values["b"] != "preset" {
		t.Errorf("got the values %v and %v", checked.values, faults)
	}
}
