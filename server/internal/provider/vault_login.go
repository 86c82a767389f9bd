package provider

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// The ways to log in to Vault. An empty Mount is the method's usual one.
type (
	// VaultAppRole is the method approle.
	VaultAppRole struct{ Mount, RoleID, SecretID string }
	// VaultUserPass is the method userpass.
	VaultUserPass struct{ Mount, Username, Password string }
	// VaultKubernetes is the method kubernetes.
	VaultKubernetes struct{ Mount, Role, JWT string }
)

const vaultLookupSelf, vaultRevokeSelf = "auth/token/lookup-self", "auth/token/revoke-self"

type vaultLogin struct {
	path string
	body map[string]string
}

func (c VaultConfig) login() (*vaultLogin, error) {
	var logins []*vaultLogin
	add := func(mount, usual, suffix string, body map[string]string) {
		logins = append(logins, &vaultLogin{"auth/" + cmp.Or(strings.Trim(mount, "/"), usual) + "/login" + suffix, body})
	}
	if a := c.AppRole; a != nil {
		add(a.Mount, "approle", "", map[string]string{"role_id": strings.TrimSpace(a.RoleID), "secret_id": strings.TrimSpace(a.SecretID)})
	}
	if u := c.UserPass; u != nil {
		add(u.Mount, "userpass", "/"+u.Username, map[string]string{"password": u.Password})
	}
	if k := c.Kubernetes; k != nil {
		add(k.Mount, "kubernetes", "", map[string]string{"role": k.Role, "jwt": strings.TrimSpace(k.JWT)})
	}
	switch {
	case c.Token != "" && len(logins) == 0:
		return nil, nil
	case c.Token != "" || len(logins) != 1:
		return nil, errors.New("exactly one way to log in to Vault is needed, and a token must not be empty")
	}
	var err error
	logins[0].path, err = vaultPath(logins[0].path)
	return logins[0], err
}

type vaultToken struct {
	text    string
	staleAt time.Time // zero if it does not expire
	// hasLeases is set once the token has obtained something that would be revoked with it.
	hasLeases atomic.Bool
}

type vaultSession struct {
	*Vault

	wire *wire
	// token holds the current one, or nil. Taking it out is the right to log in.
	token chan *vaultToken
}

func (v *Vault) session() (*vaultSession, func()) {
	return borrow(v.pool, v.key, func() *vaultSession {
		s := &vaultSession{Vault: v, wire: newWire("Vault", v.config.Dialer, v.trust), token: make(chan *vaultToken, 1)}
		s.wire.redirects = 1 // a standby points to the active node
		s.token <- nil
		return s
	})
}

// close revokes a token that the session made, unless somebody still needs what it obtained.
func (s *vaultSession) close() {
	defer s.wire.close()
	if token := <-s.token; token != nil && !token.hasLeases.Load() {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		_, _ = s.sendWith(ctx, token.text, http.MethodPost, vaultRevokeSelf, nil) // else it expires
	}
}

// send logs in when it must, and says which token it used.
func (s *vaultSession) send(ctx context.Context, method, target string, body any) (answer, *vaultToken, error) {
	var dead *vaultToken
	for {
		token, err := s.currentToken(ctx, dead)
		if err != nil {
			return answer{}, nil, err
		}
		got, err := s.sendWith(ctx, token.text, method, target, body)
		if got.status != http.StatusForbidden || s.login == nil || dead != nil {
			return got, token, err
		}
		// A policy's refusal has the same status as a revoked token's.
		if self, _ := s.sendWith(ctx, token.text, http.MethodGet, vaultLookupSelf, nil); self.status != http.StatusForbidden {
			return got, token, nil
		}
		dead = token
	}
}

func (s *vaultSession) currentToken(ctx context.Context, dead *vaultToken) (*vaultToken, error) {
	if s.login == nil {
		return &vaultToken{text: s.config.Token}, nil
	}
	var token *vaultToken
	select {
	case token = <-s.token:
		defer func() { s.token <- token }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if token != nil && token != dead && (token.staleAt.IsZero() || time.Now().Before(token.staleAt)) {
		return token, nil
	}
	got, err := s.sendWith(ctx, "", http.MethodPost, s.login.path, s.login.body)
	if err != nil {
		return nil, err
	}
	if !got.ok() {
		// Not wrapped: a login's 404 must not pass for a missing value.
		return nil, errors.New(got.refusal("Vault", "the login", vaultPhrases).Error())
	}
	var reply struct {
		Auth struct {
			Token   string `json:"client_token"`
			Seconds int32  `json:"lease_duration"`
		}
	}
	if !decodeJSON(got.body, &reply) || reply.Auth.Token == "" {
		return nil, errors.New("the login to Vault gave no token; check the address, and that the login needs no second factor")
	}
	token = &vaultToken{text: reply.Auth.Token}
	if reply.Auth.Seconds > 0 {
		token.staleAt = time.Now().Add(time.Duration(reply.Auth.Seconds) * time.Second / 2)
	}
	return token, nil
}

func (s *vaultSession) sendWith(ctx context.Context, token, method, target string, body any) (answer, error) {
	header := http.Header{"X-Vault-Request": {"true"}}
	for name, value := range s.config.Headers {
		header.Set(name, value)
	}
	if token != "" {
		header.Set("X-Vault-Token", token)
	}
	namespace := s.config.Namespace
	if target == vaultLookupSelf || target == vaultRevokeSelf || s.login != nil && target == s.login.path {
		namespace = cmp.Or(s.config.LoginNamespace, namespace)
	}
	if namespace != "" {
		header.Set("X-Vault-Namespace", namespace)
	}
	return s.wire.call(ctx, s.config.Retry, request{method, s.config.Server + "/v1/" + target, header, body})
}
