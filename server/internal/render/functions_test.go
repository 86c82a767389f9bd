package render

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"net"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"software.sslmate.com/src/go-pkcs12"
)

func TestFunctions(t *testing.T) {
	t.Parallel()
	must := func(value []byte, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return string(value)
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	issue := func(name, issuer string) string {
		return toPEM("CERTIFICATE", []byte(must(x509.CreateCertificate(rand.Reader, &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IPAddresses: []net.IP{{127, 0, 0, 1}}, EmailAddresses: []string{"a@b"},
		}, &x509.Certificate{Subject: pkix.Name{CommonName: issuer}}, key.Public(), key))))
	}
	root, middle, leaf := issue("root", "root"), issue("middle", "root"), issue("leaf", "middle")
	private := toPEM("PRIVATE KEY", []byte(must(x509.MarshalPKCS8PrivateKey(key))))
	data := map[string][]byte{}
	for name, value := range map[string]string{
		"leaf": leaf, "root": root, "chain": leaf + middle + root, "mixed": "junk " + middle + private + root + leaf, "apart": leaf + root,
		"key": toPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)), "jwk": must(jose.JSONWebKey{Key: key}.MarshalJSON()),
		"sealed": must(rsa.EncryptOAEP(crypto.SHA1.New(), rand.Reader, &key.PublicKey, []byte("plain"), nil)),
	} {
		data[name] = []byte(value)
	}
	for text, want := range map[string]string{
		`"a: {b: [1]}" | fromYaml | toYaml`:     "a:\n  b:\n  - 1",
		`("[" | fromYaml).Error`:                "the text is not a YAML mapping",
		`filterPEM "private key" .mixed`:        private,
		`filterPEM "CERTIFICATE" .mixed`:        middle + root + leaf,
		`filterPEM "CERTIFICATE" "junk"`:        "!not PEM",
		`filterCertChain "leaf" .mixed`:         leaf,
		`filterCertChain "intermediate" .mixed`: middle,
		`filterCertChain "root" .mixed`:         root,
		`filterCertChain "root" .leaf`:          "",
		`filterCertChain "leaf" .root`:          "",
		`filterCertChain "leaf" .apart`:         "!one chain",
		`certSANs .chain | join ","`:            "leaf,127.0.0.1,a@b",
		`jwkPrivateKeyPem .jwk`:                 private,
		`jwkPublicKeyPem .jwk`:                  toPEM("PUBLIC KEY", []byte(must(x509.MarshalPKIXPublicKey(key.Public())))),
		`jwkPublicKeyPem .key`:                  "!not a JSON Web Key",

		`rsaDecrypt "RSA-OAEP" "SHA1" .sealed .key`:   "plain",
		`rsaDecrypt "RSA-OAEP" "SHA256" .sealed .key`: "!not encrypted for",
		`rsaDecrypt "None" "" "plain" ""`:             "plain",

		`pemToPkcs12 .chain .key | b64dec | pkcs12cert`:                     leaf,
		`fullPemToPkcs12 .chain .mixed | b64dec | pkcs12key`:                private,
		`pemToPkcs12Pass .leaf .key "p" | b64dec | pkcs12keyPass "p"`:       private,
		`pemToPkcs12Pass .leaf .key "p" | b64dec | pkcs12key`:               "!password is wrong",
		`fullPemToPkcs12Pass .mixed .key "p" | b64dec | pkcs12certPass "p"`: leaf + middle + root,
		`pemToPkcs12 "" .key`: "!no PEM certificate",
		`eq (pemToPkcs12 .leaf .key) (pemToPkcs12 .leaf .key)`:                    "true",
		`eq (pemTruststoreToPKCS12 .chain) (pemTruststoreToPKCS12Pass .chain "")`: "true",
	} {
		got := order{Templates: asBytes([]string{"{{" + text + "}}"}), Data: data}.execute()
		if cause, fails := strings.CutPrefix(want, "!"); fails != (got.Fault != nil) ||
			fails && !strings.Contains(got.Fault.Cause, cause) || !fails && string(got.Outputs[0]) != want {
			t.Errorf("%s: got %q, %v; want %q", text, got.Outputs, got.Fault, want)
		}
	}

	archive, err := archiveTrust(leaf+root, "p")
	trusted, failure := pkcs12.DecodeTrustStore([]byte(must(base64.StdEncoding.DecodeString(archive))), "p")
	if err != nil || failure != nil || certificatesToPEM(trusted) != leaf+root {
		t.Errorf("the trust store has %d certificates: %v, %v", len(trusted), err, failure)
	}
}
