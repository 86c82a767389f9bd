package render

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"math/rand/v2"

	"software.sslmate.com/src/go-pkcs12"
)

func openArchive(password, archive string) (key any, certificates []*x509.Certificate, _ error) {
	key, first, others, err := pkcs12.DecodeChain([]byte(archive), password)
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return nil, nil, complaint("the password is wrong")
	case err != nil:
		return nil, nil, complaint("the data is not a PKCS#12 archive with a key and a certificate")
	}
	return key, append([]*x509.Certificate{first}, others...), nil
}

func archivedKey(password, archive string) (string, error) {
	key, _, err := openArchive(password, archive)
	if err != nil {
		return "", err
	}
	return privateKeyToPEM(key)
}

func archivedCertificates(password, archive string) (string, error) {
	_, certificates, err := openArchive(password, archive)
	if err != nil {
		return "", err
	}
	if chain, ok := asChain(certificates); ok {
		certificates = chain
	}
	return certificatesToPEM(certificates), nil
}

func archiveLeaf(certificateText, keyText, password string) (string, error) {
	certificates, err := certificatesOf(certificateText)
	if err != nil {
		return "", err
	}
	return archiveChain(certificatesToPEM(certificates[:1]), keyText, password)
}

func archiveChain(chainText, keyText, password string) (string, error) {
	chain, err := certificatesOf(chainText)
	if err != nil {
		return "", err
	}
	key, err := privateKeyOf(keyText)
	if err != nil {
		return "", err
	}
	archive, err := encoderFor(chainText+keyText).Encode(key, chain[0], chain[1:], password)
	return base64.StdEncoding.EncodeToString(archive), err
}

func archiveTrust(text, password string) (string, error) {
	certificates, err := certificatesOf(text)
	if err != nil {
		return "", err
	}
	archive, err := encoderFor(text).EncodeTrustStore(certificates, password)
	return base64.StdEncoding.EncodeToString(archive), err
}

// encoderFor derives the salts from the contents, so that equal input gives an equal archive, which
// need not be pushed again. The password stays out, or a salt would be a quick test of a guess.
func encoderFor(contents string) *pkcs12.Encoder {
	return pkcs12.Modern2023.WithRand(rand.NewChaCha8(sha256.Sum256([]byte(contents))))
}
