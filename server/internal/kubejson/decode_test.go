package kubejson_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/kubejson"
)

func TestUnmarshal(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name, json, want string
		strays           []string
	}{
		{"null document", `null`, ``, nil},
		{"null fields", `{"text":null,"maybe":null,"child":null,"time":null,"words":null,"limits":{"a":null}}`, ``, nil},
		{"null item", `{"words":[null,"a"]}`, `words: ["", "a"]`, nil},
		{"null in free JSON", `{"free":{"a":null}}`, `free {fields {key: "a" value {null_value: NULL_VALUE}}}`, nil},
		{"as Windows saves it", "\uFEFF{\r\n\t\"flag\": true\r\n}\r\n", `flag: true`, nil},
		{"escapes", `{"t\u0065xt":"\ud83e\udd89\/"}`, `text: "🦉/"`, nil},
		{"broken Unicode", "{\"text\":\"\xff\\ud83e\"}", `text: "\uFFFD\uFFFD"`, nil},
		{"quantities", `{"limits":{"cpu":0.5,"pods":10,"memory":"1Gi"}}`, `limits [{key: "cpu" value: "0.5"}, {key: "pods" value: "10"}, {key: "memory" value: "1Gi"}]`, nil},
		{"times", `{"time":"1970-01-01T02:00:01.9+02:00","micro":"1970-01-01T00:00:00.1234567Z"}`, `time {seconds: 1} micro {nanos: 123456000}`, nil},
		{"raw object", `{"raw" : { "b": 1, "a": {} } }`, `raw: "{\"b\":1,\"a\":{}}"`, nil},
		{
			"unknown fields", `{"Text":"a","kind":"b","child":{"bogus":{"x":[1,{}],"x":2},"flag":true}}`, `child {flag: true}`,
			[]string{`unknown field "Text"`, `unknown field "kind"`, `unknown field "child.bogus"`},
		},
		{
			"duplicate fields", `{"words":["a"],"words":["b"],"words":["c"],"child":{"big":1},"child":{"text":"a","text":null}}`, `words: "c" child {}`,
			[]string{`duplicate field "words"`, `duplicate field "child"`, `duplicate field "child.text"`},
		},
		{
			"duplicate keys", `{"limits":{"a":"1","a":null,"b":null,"b":"2"}}`, `limits {key: "b" value: "2"}`,
			[]string{`duplicate field "limits.a"`, `duplicate field "limits.b"`},
		},
		{"name that would break a header", `{"a\r\n\"":1}`, ``, []string{`unknown field "a\r\n\""`}},
		{"long name", `{"a` + strings.Repeat("é", 5000) + `":1}`, ``, []string{`unknown field "a` + strings.Repeat("é", 127) + `..."`}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, data := sample(t, `small: 7`), []byte(tc.json)
			strays, err := kubejson.Unmarshal(data, got)
			if want := sample(t, tc.want); err != nil || !proto.Equal(got, want) || !slices.Equal(strays, tc.strays) {
				t.Errorf("got {%v} %q %v, want {%v} %q", got, strays, err, want, tc.strays)
			}
			if string(data) != tc.json {
				t.Errorf("the input became %s", data)
			}
		})
	}
}

func TestUnmarshalWrongValue(t *testing.T) {
	t.Parallel()
	const aTime = "an RFC 3339 time, such as 2006-01-02T15:04:05Z"
	for _, tc := range []struct{ json, path, want string }{
		{`[]`, "", "an object"},
		{`{"child":{"words":"hunter2"}}`, "child.words", "a list"},
		{`{"words":["a",1]}`, "words[1]", "a string"},
		{`{"child":[]}`, "child", "an object"},
		{`{"flag":"true"}`, "flag", "true or false"},
		{`{"flag":1}`, "flag", "true or false"},
		{`{"big":"1"}`, "big", "a 64-bit integer"},
		{`{"big":1.5}`, "big", "a 64-bit integer"},
		{`{"big":1.0}`, "big", "a 64-bit integer"},
		{`{"big":1e3}`, "big", "a 64-bit integer"},
		{`{"big":9223372036854775808}`, "big", "a 64-bit integer"},
		{`{"small":2147483648}`, "small", "a 32-bit integer"},
		{`{"count":-1}`, "count", "an unsigned 32-bit integer"},
		{`{"total":true}`, "total", "an unsigned 64-bit integer"},
		{`{"free":{"a":[1e999]}}`, "free.a[0]", "a finite number"},
		{`{"blob":"hunter2"}`, "blob", "a base64 string"},
		{`{"secrecy":"hunter2"}`, "secrecy", "one of the field's named values"},
		{`{"time":"2024-02-30T00:00:00Z"}`, "time", aTime},
		{`{"time":"9999-12-31T23:59:59-01:00"}`, "time", aTime},
		{`{"time":0}`, "time", aTime},
		{`{"raw":"{}"}`, "raw", "an object"},
		{`{"limits":{"cpu":true}}`, "limits.cpu", "a string or a number"},
		{`{"extra":{"a":{"items":[]}}}`, "extra.a", "a list"},
		{`{"numbered":{"one":true}}`, "numbered.one", "named by a 32-bit integer"},
	} {
		_, err := kubejson.Unmarshal([]byte(tc.json), newSample())
		if got, ok := errors.AsType[*kubejson.FieldError](err); !ok || *got != (kubejson.FieldError{Path: tc.path, Want: tc.want}) {
			t.Errorf("%s: got %v, want that %q must be %s", tc.json, err, tc.path, tc.want)
		}
	}
}

func TestUnmarshalTypeMeta(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		json    string
		into    proto.Message
		wantErr string
	}{
		{`{"apiVersion":"management.loft.sh/v1","kind":"Team"}`, &managementv1.Team{}, "<nil>"},
		{`{"apiVersion":"","kind":null}`, &managementv1.Team{}, "<nil>"},
		{`{"apiVersion":"meta.k8s.io/v1","kind":"DeleteOptions"}`, &commonv1.DeleteOptions{}, "<nil>"},
		{`{"kind":"User"}`, &managementv1.Team{}, `kind is "User", but "Team" is expected here`},
		{`{"apiVersion":"v1"}`, &managementv1.Team{}, `apiVersion is "v1", but "management.loft.sh/v1" is expected here`},
		{`{"items":[{"kind":"App"}]}`, &managementv1.TeamList{}, `items[0].kind is "App", but "Team" is expected here`},
		{`{"kind":"Team"}`, &commonv1.DeleteOptions{}, `kind is "Team", but "DeleteOptions" is expected here`},
	} {
		strays, err := kubejson.Unmarshal([]byte(tc.json), tc.into)
		if _, isField := errors.AsType[*kubejson.FieldError](err); isField || strays != nil || fmt.Sprint(err) != tc.wantErr {
			t.Errorf("%s: got %q, %#v, want %s", tc.json, strays, err, tc.wantErr)
		}
	}
}

func TestMalformedJSON(t *testing.T) {
	t.Parallel()
	for json, want := range map[string]string{
		``:                    "empty",
		" \n":                 "empty",
		`{"text":"hunter2`:    "breaks off at offset 16",
		`{"child":{"words":[`: "breaks off at offset 19",
		`{"text":hunter2}`:    "unexpected character at offset 8",
		`{"text":"\hunter2"}`: "unexpected character at offset 9",
		`{"hunter2" 1}`:       "unexpected character at offset 11",
		`{"flag":true,}`:      "unexpected character at offset 12",
		`{"any":}`:            "unexpected character",
		`{"bogus":]}`:         "unexpected character",
		`{1:2}`:               "unexpected character at offset 1",
		`{} hunter2`:          "more follows the document, at offset 2",
		`{}{}`:                "more follows",
		"\xff\xfe{\x00}\x00":  "UTF-16",
	} {
		t.Run(json, func(t *testing.T) {
			_, err := kubejson.Unmarshal([]byte(json), newSample())
			wantError(t, err, want)
			_, _, err = kubejson.Check([]byte(json))
			wantError(t, err, want)
		})
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		json, want string
		strays     []string
	}{
		{"\uFEFF" + `{"b": null, "a": {"b": 1}}`, `{"b": null, "a": {"b": 1}}`, nil},
		{`[{"op":"add","\u006fp":"<","n":9007199254740993}]`, `[{"n":9007199254740993,"op":"<"}]`, []string{`duplicate field "[0].op"`}},
	} {
		clean, strays, err := kubejson.Check([]byte(tc.json))
		if err != nil || string(clean) != tc.want || !slices.Equal(strays, tc.strays) {
			t.Errorf("got %s %q %v, want %s %q", clean, strays, err, tc.want, tc.strays)
		}
	}
}
