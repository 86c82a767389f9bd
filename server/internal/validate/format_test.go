package validate

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/util/validation/field"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/prototest"
	"github.com/garret-io/garret/server/internal/schema"
)

func TestFormats(t *testing.T) {
	t.Parallel()
	letters := func(count int) string { return strings.Repeat("a", count) }
	const pod = "apiVersion: v1\nkind: Pod\n"
	cases := map[commonv1.Format]struct{ good, bad []string }{
		commonv1.Format_FORMAT_NAME:           {[]string{"a.b-c", letters(253)}, []string{"A", "*", "a_b", letters(254)}},
		commonv1.Format_FORMAT_NAME_OR_ALL:    {[]string{"a", "*"}, []string{"a*", "**"}},
		commonv1.Format_FORMAT_DNS_LABEL:      {[]string{letters(63)}, []string{"a.b", letters(64)}},
		commonv1.Format_FORMAT_QUALIFIED_NAME: {[]string{"limits.cpu", "count/jobs.batch"}, []string{"a/b/c", "a b"}},
		commonv1.Format_FORMAT_DATA_KEY:       {[]string{".dockerconfigjson", "API_KEY"}, []string{"..", "a/b"}},
		commonv1.Format_FORMAT_PATH_SEGMENT:   {[]string{"system:view"}, []string{"..", "a/b", "a%", letters(254)}},
		commonv1.Format_FORMAT_RELEASE_NAME:   {[]string{letters(53)}, []string{"A", letters(54)}},
		commonv1.Format_FORMAT_DURATION:       {[]string{"0", "1h30m"}, []string{"5", "-1s", "1d"}},
		commonv1.Format_FORMAT_REGEXP:         {[]string{`^\d+$`, letters(4096)}, []string{"(", "(?=a)", "a{1001}", letters(4097)}},
		commonv1.Format_FORMAT_EMAIL:          {[]string{"a+b@example.com"}, []string{"a", "A <a@example.com>", "a@example.com "}},
		commonv1.Format_FORMAT_URL:            {[]string{"https://a.example:1/b", "oci://a.example/b"}, []string{"a.example", "/a", "https://", "https://a b"}},
		commonv1.Format_FORMAT_JSON_OBJECT:    {[]string{` {"a":1}`}, []string{"[]", "{", "null"}},
		commonv1.Format_FORMAT_QUANTITY: {
			[]string{"0", "500m", "8Gi", "1.5e3", "100E"},
			[]string{"-1", "8GB", "1e-999999999", "1E+0999999999", strings.Repeat("1", 65)},
		},
		commonv1.Format_FORMAT_YAML: {
			[]string{"a: 1", "# nothing yet\n", "\ufeff---\r\na: 1\r\n", `{"a": 1}`},
			[]string{"a: [", "- a", "text", "a: 1\n---\nb: 2", "a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200)},
		},
		commonv1.Format_FORMAT_MANIFESTS: {
			[]string{pod, "---\n" + pod + "---\n# none\n---\n" + pod},
			[]string{"kind: Pod", pod + "---\napiVersion: v1", "apiVersion: v1\nKind: Pod", "- a", "a: ["},
		},
	}
	for number := range commonv1.Format_name {
		format := commonv1.Format(number)
		if format == commonv1.Format_FORMAT_UNSPECIFIED || format == commonv1.Format_FORMAT_MICRO_TIME {
			continue // no syntax
		}
		if cases[format].bad == nil {
			t.Errorf("%s has no test", format)
		}
		for _, text := range cases[format].good {
			if errs := Text(field.NewPath("a"), format, text); len(errs) > 0 {
				t.Errorf("%s refuses %.40q: %v", format, text, errs)
			}
		}
		for _, text := range cases[format].bad {
			if errs := Text(field.NewPath("a"), format, text); len(errs) != 1 || errs[0].Field != "a" {
				t.Errorf("%s of %.40q: got %v, want one error", format, text, errs)
			}
		}
	}
}

// An option on a field of another type would check nothing, and nobody would notice.
func TestOptionsFitTheirFields(t *testing.T) {
	t.Parallel()
	seen := map[protoreflect.FullName]bool{}
	var visit func(protoreflect.MessageDescriptor)
	visit = func(message protoreflect.MessageDescriptor) {
		if message == nil || seen[message.FullName()] {
			return
		}
		seen[message.FullName()] = true
		for i := range message.Fields().Len() {
			rule := newRule(message.Fields().Get(i))
			_, hasSyntax := formats[rule.GetFormat()]
			if (hasSyntax || len(rule.GetAllowed()) > 0) && rule.kind != protoreflect.StringKind ||
				rule.GetKeyFormat() != 0 && !rule.field.IsMap() ||
				rule.Minimum != nil && rule.kind != protoreflect.Int32Kind && rule.kind != protoreflect.Int64Kind ||
				rule.GetMergeKey() != "" && rule.mergeKey == nil {
				t.Errorf("%s cannot have the option %v", rule.field.FullName(), rule.Field)
			}
			visit(schema.Element(rule.field).Message())
		}
	}
	for _, kind := range prototest.Kinds() {
		visit(kind.Descriptor())
	}
}
