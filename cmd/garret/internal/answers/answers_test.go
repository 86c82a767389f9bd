package answers_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/garret-io/garret/cmd/garret/internal/answers"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

func app(name string, variables ...string) *managementv1.App {
	spec := &managementv1.AppSpec{Parameters: []*managementv1.AppParameter{{Variable: "key", Type: "password"}}}
	for _, variable := range variables {
		spec.Parameters = append(spec.Parameters, &managementv1.AppParameter{Variable: variable})
	}
	return &managementv1.App{Metadata: &commonv1.ObjectMeta{Name: name}, Spec: spec}
}

func TestSheet(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ name, earlier, file, set, want string }{
		{name: "text stays as typed", file: "db: {tag: 1.10}\nsize: 0123", want: `web {"size":"0123"} db {"db.tag":"1.10","size":"0123"} []`},
		{name: "a flag wins", file: "\ufeff---\nsize: 1\n---\n", set: "web:size=a=b, {c}", want: `web {"size":"a=b, {c}"} db {"size":"1"} []`},
		{name: "aliases", file: "size: &a x\ndb.tag: *a\nkey:", want: `web {"size":"x"} db {"db.tag":"x","size":"x"} []`},
		{name: "Loft's form", file: "apps: [{name: web, parameters: {size: 2}}, {name: db}, {name: mail}]", want: `web {"size":"2"} db  [mail]`},
		{name: "earlier answers", earlier: "{size: 1, db: {tag: a, gone: 1}, key: masked}", set: "size=", want: `web  db {"db.tag":"a"} []`},
		{name: "another app's variable", set: "web:db.tag=hunter2", want: `no parameter "db.tag"`},
		{name: "no variable", set: "hunter2", want: "VARIABLE=ANSWER"},
		{name: "no blank", file: "{key:hunter2}", want: `no parameter "key"`},
		{name: "no mapping", file: "hunter2", want: "see line 1"},
		{name: "an unknown anchor", file: "key: *hunter2", want: "not a YAML mapping"},
		{name: "a list", file: "key: [hunter2]", want: "key must be a single value"},
		{name: "a text for a mapping", file: "db: hunter2", want: "db must be a mapping"},
		{name: "a cycle", file: "db: &a {tag: *a}", want: "db.tag must be a single value"},
		{name: "two documents", file: "size: 1\n---\nsize: 2", want: "more than one"},
		{name: "a mistyped section", file: "apps: [{name: web, parameter: {key: hunter2}}]", want: "nothing else"},
	} {
		sheet := answers.New(app("web", "size"), app("db", "size", "db.tag"))
		kept := sheet.Keep(tc.earlier)
		others, err := sheet.Read(tc.file)
		if err = cmp.Or(kept, err); err == nil && tc.set != "" {
			err = sheet.Set(tc.set)
		}
		got := fmt.Sprintf("web %s db %s %v", sheet.For("web"), sheet.For("db"), others)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tc.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
}
