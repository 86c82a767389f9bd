package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func secretOf(release string) *corev1.Secret {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	fmt.Fprint(zipper, release)
	zipper.Close()
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "s", Labels: map[string]string{passwordLabel("db.password"): "true"}},
		Data:       map[string][]byte{"release": base64.StdEncoding.AppendEncode(nil, zipped.Bytes())},
	}
}

func TestReadReleaseIsBounded(t *testing.T) {
	t.Parallel()
	with := func(config string) string {
		return `{"name":"r","info":{"deleted":"","status":"deployed","notes":"it is 314159"},"chart":{"metadata":{"name":"c"}},"config":` + config + `}`
	}
	for _, tc := range []struct{ name, release, want string }{
		{
			"Helm 3's, with copies of a password", with(`{"db":{"password":"314159"},"pin":314159,"urls":["u:314159@db"]}`),
			"db: {}\npin: '********'\nurls:\n- u:********@db\n|it is ********",
		},
		{"a bomb", with(`{}`) + strings.Repeat(" ", maxStoredRelease), "larger than the limit of 16 MiB"},
		{"huge values", with(`{"a":[0` + strings.Repeat(",0", maxStoredPart) + `]}`), tooLarge + "|"},
		{"deep values", with(strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000)), tooLarge + "|it is 314159"},
		{"not JSON", "314159 {", "holds a damaged Helm release"},
	} {
		read, err := ReadRelease(secretOf(tc.release))
		got := fmt.Sprint(err)
		if err == nil {
			got = read.Values + "|" + read.Info.Notes
		}
		if !strings.HasSuffix(got, tc.want) {
			t.Errorf("%s: got %.200q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestMaskerKnowsEncodings(t *testing.T) {
	t.Parallel()
	const password = "it's \"<open>\"\nsesame seed"
	secrets := new(masker)
	secrets.addMarked(map[string]any{"p": password}, map[string]string{passwordLabel("p"): "true"})
	for _, text := range []string{password, fmt.Sprintf("%q", password), "|\n  " + strings.ReplaceAll(password, "\n", "\n  ")} {
		if got := secrets.mask(text); strings.Contains(got, "open") || strings.Contains(got, "sesame") {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, prefix := range []string{"", "u", "u:", "us:"} {
		got := secrets.mask(base64.StdEncoding.EncodeToString([]byte(prefix + password + "@db")))
		if rest := strings.Replace(got, masked, "", 1); len(rest) > 12 {
			t.Errorf("after %q, its base64 became %q", prefix, got)
		}
	}
}
