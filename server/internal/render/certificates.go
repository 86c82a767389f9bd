package render

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"
)

const certificateType = "CERTIFICATE"

// blocksOf skips whatever precedes the first block, even on its line.
func blocksOf(text string) (blocks []*pem.Block) {
	rest := []byte(text[max(0, strings.Index(text, "-----BEGIN")):])
	for {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			return blocks
		}
		blocks = append(blocks, block)
	}
}

func toPEM(blockType string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}))
}

func filterPEM(blockType, text string) (string, error) {
	blocks := blocksOf(text)
	if len(blocks) == 0 && strings.TrimSpace(text) != "" {
		return "", complaint("the text is not PEM")
	}
	var kept []byte
	for _, block := range blocks {
		if strings.EqualFold(block.Type, blockType) {
			kept = append(kept, pem.EncodeToMemory(block)...)
		}
	}
	return string(kept), nil
}

// certificatesOf returns at least one certificate.
func certificatesOf(text string) (certificates []*x509.Certificate, _ error) {
	for _, block := range blocksOf(text) {
		if block.Type != certificateType {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, complaint("a certificate is malformed")
		}
		certificates = append(certificates, certificate)
	}
	if len(certificates) == 0 {
		return nil, complaint("the text holds no PEM certificate")
	}
	return certificates, nil
}

func certificatesToPEM(certificates []*x509.Certificate) string {
	var text strings.Builder
	for _, certificate := range certificates {
		text.WriteString(toPEM(certificateType, certificate.Raw))
	}
	return text.String()
}

// issued goes by names and key identifiers. It verifies nothing.
func issued(issuer, subject *x509.Certificate) bool {
	unidentified := len(subject.AuthorityKeyId) == 0 || len(issuer.SubjectKeyId) == 0
	return bytes.Equal(subject.RawIssuer, issuer.RawSubject) && (unidentified || bytes.Equal(subject.AuthorityKeyId, issuer.SubjectKeyId))
}

// asChain orders certificates from the leaf to the root, if they form one chain.
func asChain(certificates []*x509.Certificate) (chain []*x509.Certificate, ok bool) {
	chain, rest := slices.Clone(certificates[:1]), slices.Clone(certificates[1:])
	for len(rest) > 0 {
		i := slices.IndexFunc(rest, func(next *x509.Certificate) bool { return issued(next, chain[len(chain)-1]) })
		if i >= 0 {
			chain = append(chain, rest[i])
		} else if i = slices.IndexFunc(rest, func(next *x509.Certificate) bool { return issued(chain[0], next) }); i >= 0 {
			chain = slices.Insert(chain, 0, rest[i])
		} else {
			return nil, false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return chain, true
}

func filterCertChain(part, text string) (string, error) {
	certificates, err := certificatesOf(text)
	if err != nil {
		return "", err
	}
	chain, ok := asChain(certificates)
	if !ok {
		return "", complaint("the certificates do not form one chain")
	}
	root := len(chain)
	if last := chain[root-1]; issued(last, last) {
		root--
	}
	leaves := min(1, root)
	switch part {
	case "leaf":
		return certificatesToPEM(chain[:leaves]), nil
	case "intermediate":
		return certificatesToPEM(chain[leaves:root]), nil
	case "root":
		return certificatesToPEM(chain[root:]), nil
	}
	return "", complaint("the part must be leaf, intermediate or root")
}

func certSANs(text string) ([]string, error) {
	certificates, err := certificatesOf(text)
	if err != nil {
		return nil, err
	}
	first := certificates[0]
	names := append([]string{}, first.DNSNames...)
	for _, address := range first.IPAddresses {
		names = append(names, address.String())
	}
	names = append(names, first.EmailAddresses...)
	for _, uri := range first.URIs {
		names = append(names, uri.String())
	}
	return names, nil
}
