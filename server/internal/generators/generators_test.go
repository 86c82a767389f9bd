package generators

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	genv1 "github.com/garret-io/garret/gen/garret/generators/v1alpha1"
)

func TestOneTimePasswordsOfRFC6238(t *testing.T) {
	t.Parallel()
	const seed = "gezd gnbv gy3t qojq GEZDGNBVGY3TQOJQ\n" // 12345678901234567890
	for seconds, want := range map[int64]string{
		59: "94287082 1", 1111111109: "07081804 1", 1111111111: "14050471 29", 1234567890: "89005924 30", 2000000000: "69279037 10", 20000000000: "65353130 10",
	} {
		got, err := oneTimePassword(&genv1.MFASpec{Length: 8}, seed, time.Unix(seconds, 0))
		if err != nil || fmt.Sprintf("%s %s", got["token"], got["timeLeft"]) != want {
			t.Errorf("at %d: got %q, %v; want %s", seconds, got, err, want)
		}
	}
	if _, err := oneTimePassword(&genv1.MFASpec{}, "1!", time.Unix(0, 0)); err == nil {
		t.Error("a seed that is not base32 was taken")
	}
}

func TestPasswordsHaveExactCounts(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		spec            *genv1.PasswordSpec
		length          int
		digits, symbols int
	}{
		{&genv1.PasswordSpec{}, 24, 6, 6},
		{&genv1.PasswordSpec{Length: 39, Digits: new(int32(10)), Symbols: new(int32(3)), SymbolCharacters: "é€€-", NoUpper: true}, 39, 10, 3},
		{&genv1.PasswordSpec{Length: 1024, Symbols: new(int32(0)), AllowRepeat: true}, 1024, 256, 0},
	} {
		spec := tc.spec
		spec.Encoding, spec.SecretKeys = "hex", []string{"a", "b"}
		passwords.complete(spec)
		if faults := passwords.validate(nil, spec); len(faults) > 0 {
			t.Fatal(faults)
		}
		made, err := passwords.generate(t.Context(), nil, spec)
		raw, _ := hex.DecodeString(string(made["a"]))
		password := []rune(string(raw))
		count := func(alphabet string) int {
			return len(slices.DeleteFunc(slices.Clone(password), func(r rune) bool { return !strings.ContainsRune(alphabet, r) }))
		}
		repeats := len(slices.Compact(slices.Sorted(slices.Values(password)))) < len(password)
		if err != nil || len(password) != tc.length || count("0123456789") != tc.digits || count(usualSymbols+"é€") != tc.symbols ||
			repeats != spec.GetAllowRepeat() || spec.GetNoUpper() && count(strings.ToUpper(lowerLetters)) > 0 || bytes.Equal(made["a"], made["b"]) {
			t.Errorf("%v: got %q, %v", spec, raw, err)
		}
	}
}

func TestKeyPairsMatch(t *testing.T) {
	t.Parallel()
	for algorithm, spec := range map[string]*genv1.SSHKeySpec{
		ssh.KeyAlgoRSA:      {KeyType: "rsa", KeySize: new(int32(1024))},
		ssh.KeyAlgoECDSA256: {KeyType: "ecdsa"},
		ssh.KeyAlgoECDSA521: {KeyType: "ecdsa", KeySize: new(int32(521))},
		ssh.KeyAlgoED25519:  {KeyType: "ed25519", Comment: "ana at work"},
	} {
		pair, err := newKeyPair(spec)
		if err != nil {
			t.Fatal(err)
		}
		signer, err := ssh.ParsePrivateKey(pair["privateKey"])
		if err != nil {
			t.Fatal(err)
		}
		public, comment, _, _, err := ssh.ParseAuthorizedKey(pair["publicKey"])
		if err != nil || public.Type() != algorithm || comment != spec.GetComment() || !bytes.Equal(public.Marshal(), signer.PublicKey().Marshal()) {
			t.Errorf("%s: got %s, %v", algorithm, pair["publicKey"], err)
		}
	}
}

func TestPaths(t *testing.T) {
	t.Parallel()
	answer := decodeJSON([]byte(`{"a": [{"b-c": {"d.e": 12345678901234567890}}]}`))
	for path, want := range map[string]string{
		`$.a[0].b-c['d.e']`: "12345678901234567890", `a[0]["b-c"]`: "map[d.e:12345678901234567890]", `$.a[1]`: "<nil>", `$.a.-1`: "<nil>",
		`$..a`: "refused", `$.a[*]`: "refused", `$.a[?(@.b)]`: "refused",
	} {
		got := "refused"
		if steps, ok := parsePath(path); ok {
			got = fmt.Sprint(follow(answer, steps))
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestOnlyAQueryLeavesTheTargetFixed(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]bool{
		"http://a/b": true, "http://a/b?c={{ .d.e }}": true, "http://a/{{ .d.e }}?c": false, "http://a{{ .d.e }}": false, `{{ "?" }}`: false,
	} {
		if hasFixedTarget(url) != want {
			t.Errorf("%s: want %t", url, want)
		}
	}
}
