package cluster

import (
	"context"
	"path"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	authenticationv1 "k8s.io/api/authentication/v1"
)

// tokenLifetime is what Garret asks for. A cluster may give less without saying so.
const tokenLifetime = 7 * 24 * time.Hour

// Token is what a ServiceAccount's token says about itself.
type Token struct {
	Namespace, Account string
	// Both are zero for a token that never expires.
	Issued, Expires time.Time

	audiences []string
}

// ReadToken reports false for anything but a ServiceAccount's token. It verifies nothing.
func ReadToken(text string) (Token, bool) {
	var claims jwt.Claims
	signed, err := jwt.ParseSigned(text, []jose.SignatureAlgorithm{jose.RS256, jose.ES256, jose.ES384, jose.ES512})
	if err != nil || signed.UnsafeClaimsWithoutVerification(&claims) != nil {
		return Token{}, false
	}
	rest, isAccount := strings.CutPrefix(claims.Subject, "system:serviceaccount:")
	namespace, account, _ := strings.Cut(rest, ":")
	return Token{namespace, account, claims.IssuedAt.Time(), claims.Expiry.Time(), claims.Audience}, isAccount && isSegment(namespace) && isSegment(account)
}

// HalfLife is how long after its issue a token is due for renewal.
func (t Token) HalfLife() time.Duration { return t.Expires.Sub(t.Issued) / 2 }

// Renew returns a new token for the same account.
func (l *Link) Renew(ctx context.Context, old Token) (string, error) {
	request := authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences: old.audiences, ExpirationSeconds: new(int64(tokenLifetime / time.Second)),
	}}
	err := l.exchange(ctx, path.Join("/api/v1/namespaces", old.Namespace, "serviceaccounts", old.Account, "token"), request, &request)
	return request.Status.Token, err
}
