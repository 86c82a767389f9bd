package render

import (
	"maps"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	maps.Copy(all, template.FuncMap{
		"toYaml":           toYAML,
		"fromYaml":         fromYAML,
		"filterPEM":        filterPEM,
		"filterCertChain":  filterCertChain,
		"certSANs":         certSANs,
		"jwkPublicKeyPem":  jwkPublicKey,
		"jwkPrivateKeyPem": jwkPrivateKey,
		"rsaDecrypt":       rsaDecrypt,

		"pkcs12key":                 func(archive string) (string, error) { return archivedKey("", archive) },
		"pkcs12keyPass":             archivedKey,
		"pkcs12cert":                func(archive string) (string, error) { return archivedCertificates("", archive) },
		"pkcs12certPass":            archivedCertificates,
		"pemToPkcs12":               func(certificate, key string) (string, error) { return archiveLeaf(certificate, key, "") },
		"pemToPkcs12Pass":           archiveLeaf,
		"fullPemToPkcs12":           func(chain, key string) (string, error) { return archiveChain(chain, key, "") },
		"fullPemToPkcs12Pass":       archiveChain,
		"pemTruststoreToPKCS12":     func(certificates string) (string, error) { return archiveTrust(certificates, "") },
		"pemTruststoreToPKCS12Pass": archiveTrust,
	})
	return all
})

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

// fromYAML reports a failure under the key Error, where templates written for Helm and External Secrets look for it.
func fromYAML(text string) map[string]any {
	mapping := map[string]any{}
	if yaml.Unmarshal([]byte(text), &mapping) != nil {
		return map[string]any{"Error": "the text is not a YAML mapping"}
	}
	return mapping
}
