package identity_test

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestLifetimes(t *testing.T) {
	t.Parallel()
	stories{
		"from creation": ttlFromCreation,
		"from last use": ttlFromLastUse,
		"scoped":        scopedKeyCannotOutliveItself,
		"tokens":        tokens,
	}.inTurn(t, garrettest.Start(t, garrettest.WithFakeClock()))
}

func ttlFromCreation(t *testing.T, s site) {
	path, bearer := s.issue(t, s.admin, object{"ttl": 3600})
	end := s.Clock.Now().Add(time.Hour)
	s.Clock.Step(time.Hour - time.Second)
	wantFields(t, self(t, bearer).Object(t), map[string]string{"status.expiresAt": stamp(end)})
	s.Clock.Step(time.Second)
	self(t, bearer).Want(t, http.StatusUnauthorized, "has expired")
	wantFields(t, change(t, s.admin, path, "spec.ttl", 7200), map[string]string{"status.expiresAt": stamp(end.Add(time.Hour))})
	wantValid(t, bearer)
}

func ttlFromLastUse(t *testing.T, s site) {
	_, bearer := s.issue(t, s.admin, object{"ttl": 3600, "ttlAfterLastActivity": true})
	for range 3 {
		s.Clock.Step(time.Hour - time.Second)
		wantValid(t, bearer)
	}
	s.Clock.Step(time.Hour)
	wantRevoked(t, bearer, bearer) // a refused try is no use
}

func scopedKeyCannotOutliveItself(t *testing.T, s site) {
	scope := scopeOf(object{"resources": resources("ownedaccesskeys")})
	_, fixed := s.issue(t, s.admin, object{"ttl": 3600, "scope": scope})
	_, sliding := s.issue(t, s.admin, object{"ttl": 3600, "ttlAfterLastActivity": true, "scope": scope})
	s.Clock.Step(30 * time.Minute)
	create(t, fixed, newKey(object{"ttl": 1801, "scope": scope})).Want(t, http.StatusForbidden, "outlive")
	fixed.Create(t, newKey(object{"ttl": 1800, "scope": scope}))
	create(t, sliding, newKey(object{"ttl": 3601, "scope": scope})).Want(t, http.StatusForbidden, "outlive")
	create(t, sliding, newKey(object{"ttl": 3601, "ttlAfterLastActivity": true, "scope": scope})).Want(t, http.StatusForbidden, "outlive")
	sliding.Create(t, newKey(object{"ttl": 3600, "ttlAfterLastActivity": true, "scope": scope}))
}

func (s site) trade(t *testing.T, key *client) *response {
	t.Helper()
	return s.as(t, "").Post(t, "/auth/token", object{"key": key.Token()})
}

func (s site) tokenFor(t *testing.T, key *client) *client {
	t.Helper()
	return s.as(t, s.trade(t, key).Object(t).Text("token"))
}

func tokens(t *testing.T, s site) {
	name, user := s.enrol(t)
	path, key := s.issue(t, user, object{"scope": scopeOf(object{"verbs": []string{"list"}})})
	token := s.tokenFor(t, key)
	token.Get(t, "teams").Want(t, http.StatusOK)
	token.Get(t, "users/"+name).Want(t, http.StatusForbidden, "scope")

	parts := strings.Split(token.Token(), ".")
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	var claims struct {
		Loft object `json:"loft.sh"`
	}
	if err := json.Unmarshal(payload, &claims); err != nil {
		t.Fatal(err)
	}
	wantFields(t, claims.Loft, map[string]string{"name": name, "kind": "User", "gen": "0", "scope.rules.0.verbs": "[list]"})
	othersSignature := strings.Split(s.tokenFor(t, user).Token(), ".")[2]
	wantRevoked(t, s.as(t, parts[0]+"."+parts[1]+"."), s.as(t, parts[0]+"."+parts[1]+"."+othersSignature))
	s.trade(t, token).Want(t, http.StatusUnauthorized)

	s.Clock.Step(time.Hour)
	self(t, token).Want(t, http.StatusUnauthorized, "has expired")

	token = s.tokenFor(t, key)
	change(t, s.admin, "users/"+name, "spec.tokenGeneration", 1)
	change(t, s.admin, "users/"+name, "spec.tokenGeneration", 0)
	self(t, token).Want(t, http.StatusUnauthorized, "voided")

	token = s.tokenFor(t, key)
	user.Delete(t, path).Want(t, http.StatusOK)
	s.trade(t, key).Want(t, http.StatusUnauthorized)
	s.issue(t, user, object{"key": key.Token()})
	wantRevoked(t, token)

	_, brief := s.issue(t, user, object{"ttl": 60})
	wantFields(t, s.trade(t, brief).Object(t), map[string]string{"expiresAt": stamp(s.Clock.Now().Add(time.Minute))})
}

// objectsPrefix is where etcd keeps everything but journals and the store's own values.
const objectsPrefix = "/garret/objects/"

func read(t *testing.T, etcd *garrettest.Etcd, options ...clientv3.OpOption) *clientv3.GetResponse {
	t.Helper()
	found, err := etcd.Client.Get(t.Context(), objectsPrefix, append(options, clientv3.WithPrefix())...)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestUsesAreStoredInBatches(t *testing.T) {
	t.Parallel()
	etcd := garrettest.StartEtcd(t)
	s := siteOf(t, garrettest.Start(t, garrettest.WithEtcd(etcd), garrettest.WithFakeClock()), garrettest.REST)
	configure(t, s.admin, "audit: {policy: {rules: [{level: None}]}}")
	path, bearer := s.issue(t, s.admin, object{"ttl": 3600, "ttlAfterLastActivity": true})
	s.Restart(t) // which stores all that is pending

	before := read(t, etcd).Header.GetRevision()
	for range 60 {
		s.Clock.Step(time.Second)
		bearer.Get(t, "teams").Want(t, http.StatusOK)
		bearer.Through(t, garrettest.GRPC).Get(t, "users/admin").Want(t, http.StatusOK)
	}
	if written := read(t, etcd, clientv3.WithMinModRev(before+1)).Kvs; len(written) > 0 {
		t.Fatalf("reads have written %s", written[0].GetKey())
	}
	used := s.Clock.Now()
	s.Clock.Step(time.Second)
	garrettest.Eventually(t, "the last use is stored", func() bool {
		return s.admin.Get(t, path).Object(t).Text("status.lastActivity") == stamp(used)
	})

	s.Clock.Step(50 * time.Minute)
	token := s.tokenFor(t, bearer)
	s.Restart(t)
	wantFields(t, s.admin.Get(t, path).Object(t), map[string]string{
		"status.lastActivity": stamp(s.Clock.Now()), "status.expiresAt": stamp(s.Clock.Now().Add(time.Hour)),
	})
	s.Clock.Step(50 * time.Minute)
	wantValid(t, bearer, token)
}
