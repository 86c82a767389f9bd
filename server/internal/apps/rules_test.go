package apps

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

func appOf(t *testing.T, spec string) *managementv1.App {
	t.Helper()
	app := &managementv1.App{Spec: new(managementv1.AppSpec)}
	asJSON, err := yaml.YAMLToJSON([]byte(spec))
	if err != nil {
		t.Fatal(err)
	}
	if err := protojson.Unmarshal(asJSON, app.GetSpec()); err != nil {
		t.Fatal(err)
	}
	return app
}

func TestValidateApp(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ name, spec, want string }{
		{"nothing to install yet", `{}`, ""},
		{"templates", `{config: {manifests: "a: {{ .Values.a }}: b", values: "{{ toYaml .Values }}"}}`, ""},
		{"loop", `{manifests: "{{ range until 9 }}{{ break }}{{ end }}{{ define \"a\" }}{{ end }}"}`, ""},
		{"open action", `{config: {values: "a: b\nc: {{ .Values.c"}}`, "spec.config.values: Invalid value: must be a Go template; line 2: unclosed action"},
		{"open block", `{config: {manifests: "{{ if .Values.a }}"}}`, "spec.config.manifests: Invalid value: must be a Go template"},
		{"plain manifests", `{config: {manifests: "apiVersion: v1\nkind: Pod"}}`, ""},
		{"manifests without a kind", `{config: {manifests: "apiVersion: v1"}}`, "spec.config.manifests: Invalid value"},
		{"values that are a list", `{config: {values: "[a]"}}`, "spec.config.values: Invalid value"},
		{"older manifests", `{manifests: "a: ["}`, "spec.manifests: Invalid value"},
		{"older values", `{helm: {values: "a: ["}}`, "spec.helm.values: Invalid value"},
		{"chart and manifests", `{config: {chart: {name: a}, manifests: "{{ 1 }}"}}`, "spec.config.manifests: Forbidden"},
		{"chart without a name", `{config: {chart: {version: 1.0.0}}}`, "spec.config.chart.name: Required"},
		{"neighbours", `{parameters: [{variable: db.size}, {variable: db.sizes}, {variable: dbs}]}`, ""},
		{"repeated variable", `{parameters: [{variable: a}, {variable: a}]}`, "spec.parameters[1].variable: Duplicate"},
		{"inner variable", `{parameters: [{variable: a}, {variable: a.b}]}`, `spec.parameters[1].variable: Invalid value: "a.b": overlaps`},
		{"outer variable", `{parameters: [{variable: a.b}, {variable: a}]}`, `spec.parameters[1].variable: Invalid value: "a": overlaps`},
		{"empty key", `{parameters: [{variable: a..b}]}`, "spec.parameters[0].variable: Invalid value"},
		{"space in a key", `{parameters: [{variable: a b}]}`, "spec.parameters[0].variable: Invalid value"},
		{"long variable", `{parameters: [{variable: ` + strings.Repeat("a", maxVariable+1) + `}]}`, "spec.parameters[0].variable: Too long"},
		{"range of one", `{parameters: [{variable: a, min: 0, max: 0}]}`, ""},
		{"open range", `{parameters: [{variable: a, min: 5}]}`, ""},
		{"empty range", `{parameters: [{variable: a, min: 1, max: 0}]}`, "spec.parameters[0].max: Invalid value"},
		{"enum without options", `{parameters: [{variable: a, type: enum}]}`, "spec.parameters[0].options: Required"},
		{"enum default", `{parameters: [{variable: a, type: enum, options: [s, m], defaultValue: m}]}`, ""},
		{"foreign enum default", `{parameters: [{variable: a, type: enum, options: [s], defaultValue: m}]}`, "spec.parameters[0].defaultValue: Invalid"},
		{"boolean default", `{parameters: [{variable: a, type: boolean, defaultValue: maybe}]}`, "spec.parameters[0].defaultValue: Invalid"},
		{"number default", `{parameters: [{variable: a, type: number, defaultValue: "1.5"}]}`, "spec.parameters[0].defaultValue: Invalid"},
		{"default out of range", `{parameters: [{variable: a, type: number, min: 1, defaultValue: "0"}]}`, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			errs := validateApp(appOf(t, tc.spec))
			if len(errs) != min(len(tc.want), 1) || len(errs) == 1 && !strings.HasPrefix(errs[0].Error(), tc.want) {
				t.Errorf("got %v, want %q", errs, tc.want)
			}
		})
	}
}

func TestParameterLimit(t *testing.T) {
	t.Parallel()
	app := &managementv1.App{Spec: new(managementv1.AppSpec)}
	for i := range maxParameters {
		app.Spec.Parameters = append(app.Spec.Parameters, &managementv1.AppParameter{Variable: strconv.Itoa(i)})
	}
	if errs := validateApp(app); len(errs) > 0 {
		t.Errorf("at the limit: %v", errs)
	}
	app.Spec.Parameters = append(app.Spec.Parameters, &managementv1.AppParameter{Variable: "more"})
	if errs := validateApp(app); !slices.ContainsFunc(errs, func(err *field.Error) bool { return err.Type == field.ErrorTypeTooMany }) {
		t.Errorf("past the limit: %v", errs)
	}
}
