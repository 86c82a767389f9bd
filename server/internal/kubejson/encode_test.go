package kubejson_test

import (
	"bytes"
	"fmt"
	"testing"

	"google.golang.org/protobuf/proto"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/kubejson"
)

func TestMarshalFields(t *testing.T) {
	t.Parallel()
	deepest := `{"[[":` + nested(kubejson.MaxDepth-1) + `}`
	for _, tc := range []struct{ name, message, want string }{
		{"zero values", `text: "" big: 0 words: []`, `{}`},
		{"zero values with presence", `maybe: 0 child {}`, `{"maybe":0,"child":{}}`},
		{"emit_zero", `always {}`, `{"always":{"text":"","big":0,"flag":false,"words":[],"free":{},"wrapper":{},"time":null}}`},
		{"declared order and names", `first_deployed: "b" text: "a"`, `{"text":"a","first_deployed":"b"}`},
		{"64 bits", `big: -9223372036854775808 total: 18446744073709551615`, `{"big":-9223372036854775808,"total":18446744073709551615}`},
		{"floats", `ratio: 0.1 weight: 1000000`, `{"ratio":0.1,"weight":1000000}`},
		{"floats that JSON lacks", `ratio: inf weight: nan`, `{"ratio":null,"weight":null}`},
		{"bytes", `blob: "\xff\xfe"`, `{"blob":"//4="}`},
		{"enum", `secrecy: SECRECY_READERS child { secrecy: 77 }`, `{"secrecy":"SECRECY_READERS","child":{"secrecy":77}}`},
		{"escapes", `text: "<\"\n\u2028é>"`, `{"text":"<\"\n\u2028é>"}`},
		{"sorted keys", `limits {key: "b" value: "1"} limits {key: "a"} limits {key: "B"}`, `{"limits":{"B":"","a":"","b":"1"}}`},
		{"wrapped lists", `extra {key: "a" value {items: "x"}} extra {key: "b"}`, `{"extra":{"a":["x"],"b":[]}}`},
		{"time", `time {seconds: 86400 nanos: 999999999}`, `{"time":"1970-01-02T00:00:00Z"}`},
		{"micro time", `micro {nanos: 120000999}`, `{"micro":"1970-01-01T00:00:00.120000Z"}`},
		{"times out of range", `time {seconds: 999999999999} micro {seconds: -999999999999 nanos: -1}`, `{"time":"9999-12-31T23:59:59Z","micro":"0001-01-01T00:00:00.000000Z"}`},
		{"free JSON", `free {fields {key: "a" value {list_value {values {number_value: 1} values {} values {string_value: ""}}}}}`, `{"free":{"a":[1,null,""]}}`},
		{"raw object", `raw: " {\"a\":\n [1.0]} "`, `{"raw":{"a":[1.0]}}`},
		{"raw text that is not JSON", `raw: "{},\"admin\":true"`, `{"raw":{}}`},
		{"raw list", `raw: "[]"`, `{"raw":{}}`},
		{"raw object at the depth limit", fmt.Sprintf("raw: %q", deepest), `{"raw":` + deepest + `}`},
		{"raw object past it", fmt.Sprintf("raw: %q", `{"\"":`+deepest+`}`), `{"raw":{}}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := kubejson.Marshal(sample(t, tc.message)); string(got) != tc.want {
				t.Errorf("\n got %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestMarshalTypeMeta(t *testing.T) {
	t.Parallel()
	const group = `{"apiVersion":"management.loft.sh/v1",`
	for want, m := range map[string]proto.Message{
		group + `"kind":"Team"}`:                              (*managementv1.Team)(nil),
		group + `"kind":"TeamList","metadata":{},"items":[]}`: &managementv1.TeamList{Metadata: &commonv1.ListMeta{}},
		group + `"kind":"TeamList","metadata":{},"items":[` + group + `"kind":"Team"}]}`: &managementv1.TeamList{
			Metadata: &commonv1.ListMeta{}, Items: []*managementv1.Team{{}},
		},
		`{"apiVersion":"v1","kind":"Status","metadata":{},"message":"a` + "\uFFFD" + `"}`: &commonv1.Status{Message: "a\xff"},
	} {
		if got := kubejson.Append([]byte("["), m); string(got) != "["+want {
			t.Errorf("\n got %s\nwant [%s", got, want)
		}
	}
}

func TestMarshalSharesNoMemory(t *testing.T) {
	t.Parallel()
	first := kubejson.Marshal(&commonv1.ObjectMeta{Name: "first"})
	kubejson.Marshal(&commonv1.ObjectMeta{Name: "other"})
	if !bytes.Contains(first, []byte("first")) {
		t.Errorf("a later call changed the result to %s", first)
	}
}
