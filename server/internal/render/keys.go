package render

import (
	"crypto"
	"crypto/rsa"
	"crypto/x509"
	"strings"

	"github.com/go-jose/go-jose/v4"
)

// privateKeyOf returns the first private key in PEM text, in any of the usual encodings.
func privateKeyOf(text string) (any, error) {
	for _, block := range blocksOf(text) {
		if !strings.HasSuffix(block.Type, "PRIVATE KEY") {
			continue
		}
		if key, err := x509.ParsePKCS8PrivateKey(block.Bytes); err == nil {
			return key, nil
		}
		if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
			return key, nil
		}
		if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
			return key, nil
		}
	}
	return nil, complaint("the text holds no PEM private key")
}

func privateKeyToPEM(key any) (string, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return "", complaint("the key is not a private key of a known type")
	}
	return toPEM("PRIVATE KEY", der), nil
}

func webKeyOf(text string) (key jose.JSONWebKey, _ error) {
	if key.UnmarshalJSON([]byte(text)) != nil {
		return key, complaint("the text is not a JSON Web Key")
	}
	return key, nil
}

func jwkPublicKey(text string) (string, error) {
	key, err := webKeyOf(text)
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalPKIXPublicKey(key.Public().Key)
	if err != nil {
		return "", complaint("the key has no public part")
	}
	return toPEM("PUBLIC KEY", der), nil
}

func jwkPrivateKey(text string) (string, error) {
	key, err := webKeyOf(text)
	if err != nil {
		return "", err
	}
	return privateKeyToPEM(key.Key)
}

func rsaDecrypt(scheme, hashName, ciphertext, keyText string) (string, error) {
	if scheme == "None" {
		return ciphertext, nil
	}
	hash, known := map[string]crypto.Hash{"": crypto.SHA256, "None": crypto.SHA256, "SHA1": crypto.SHA1, "SHA256": crypto.SHA256, "SHA512": crypto.SHA512}[hashName]
	if scheme != "RSA-OAEP" || !known {
		return "", complaint("the scheme must be RSA-OAEP or None, and the hash SHA1, SHA256 or SHA512")
	}
	key, err := privateKeyOf(keyText)
	if err != nil {
		return "", err
	}
	rsaKey, isRSA := key.(*rsa.PrivateKey)
	if !isRSA {
		return "", complaint("the key is not an RSA key")
	}
	plain, err := rsa.DecryptOAEP(hash.New(), nil, rsaKey, []byte(ciphertext), nil)
	if err != nil {
		return "", complaint("the text was not encrypted for this key and hash")
	}
	return string(plain), nil
}
