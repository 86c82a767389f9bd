package identity_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alexedwards/argon2id"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const (
	loginPath               = "/auth/password/login"
	password, otherPassword = "correct horse", "battery staple"
)

func setPassword(t *testing.T, c *client, user, text string) *response {
	t.Helper()
	return c.Post(t, "users/"+user+"/profile", object{"password": text})
}

func (s site) login(t *testing.T, username, text string) *response {
	t.Helper()
	return s.as(t, "").Post(t, loginPath, object{"username": username, "password": text})
}

func (s site) signIn(t *testing.T, username, text string) *client {
	t.Helper()
	return s.as(t, s.login(t, username, text).Object(t).Text("accessKey"))
}

func secretOf(name, hash string) object {
	return garrettest.Manifest("SharedSecret", name).With("metadata.namespace", "loft").With("spec.data.password", []byte(hash))
}

// userWithHash returns the name of a new user, whose passwordRef names a SharedSecret of the same name.
func (s site) userWithHash(t *testing.T, hash string) string {
	t.Helper()
	name := s.admin.Create(t, secretOf(unique("user"), hash)).Name()
	s.admin.Create(t, garrettest.User(name).With("spec.passwordRef", object{"secretName": name, "secretNamespace": "loft", "key": "password"}))
	return name
}

// cheapHash spares the race detector the server's own cost.
func cheapHash(t *testing.T, text string) string {
	t.Helper()
	hash, err := argon2id.CreateHash(text, &argon2id.Params{Memory: 8, Iterations: 1, Parallelism: 1, SaltLength: 16, KeyLength: 32})
	if err != nil {
		t.Fatal(err)
	}
	return hash
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	stories{
		"sign in and out":   signInAndOut,
		"refusals":          refusalsLookAlike,
		"throttling":        throttlingEndsByItself,
		"change":            changeEndsOtherSignIns,
		"passwordRef":       passwordRef,
		"turned off":        passwordsTurnedOff,
		"link":              linkWorksOnce,
		"link raced":        racedLinkHasOneWinner,
		"link expires":      linkExpires,
		"link does no more": linkCanDoNothingElse,
	}.inTurn(t, garrettest.Start(t, garrettest.WithFakeClock()))
}

func signInAndOut(t *testing.T, s site) {
	name := s.userWithHash(t, cheapHash(t, password))
	username := change(t, s.admin, "users/"+name, "spec.username", name+"@example.org").Text("spec.username")
	wantFields(t, s.login(t, username, password).Object(t), map[string]string{"user": name, "username": username})
	leaving, staying, pipeline := s.signIn(t, username, password), s.signIn(t, username, password), s.admin.KeyFor(t, "user", name)
	token := s.tokenFor(t, leaving)
	leaving.Post(t, "/auth/logout", object{}).Object(t)
	pipeline.Post(t, "/auth/logout", object{}).Object(t)
	wantRevoked(t, leaving, token)
	wantValid(t, staying, pipeline)

	change(t, s.admin, "users/"+name, "spec.disabled", true)
	change(t, s.admin, "users/"+name, "spec.disabled", false)
	wantRevoked(t, staying)

	session := s.signIn(t, username, password)
	s.Clock.Step(20*24*time.Hour - time.Second)
	wantFields(t, self(t, session).Object(t), map[string]string{"status.accessKeyType": "Login"})
	s.Clock.Step(time.Second)
	wantRevoked(t, session)
	wantValid(t, pipeline)
}

func refusalsLookAlike(t *testing.T, s site) {
	known, disabled := s.userWithHash(t, cheapHash(t, password)), s.userWithHash(t, cheapHash(t, password))
	change(t, s.admin, "users/"+disabled, "spec.disabled", true)
	describe := func(answer *response) string {
		answer.Header.Del("Date")
		answer.Header.Del("Audit-Id")
		return fmt.Sprint(answer.Code, answer.Header, answer.Body)
	}
	want := describe(s.login(t, known, otherPassword).Want(t, http.StatusUnauthorized))
	for username, text := range map[string]string{unique("nobody"): password, disabled: password, "admin": ""} {
		if got := describe(s.login(t, username, text)); got != want {
			t.Errorf("%s gets %s, and a wrong password %s", username, got, want)
		}
	}
}

func throttlingEndsByItself(t *testing.T, s site) {
	name, other := s.userWithHash(t, cheapHash(t, password)), s.userWithHash(t, cheapHash(t, password))
	for range 6 { // successes cost nothing
		s.signIn(t, name, password)
	}
	for range 5 {
		s.login(t, name, otherPassword).Want(t, http.StatusUnauthorized)
	}
	for range 10 { // nor do refused tries lengthen the wait
		s.login(t, name, password).Want(t, http.StatusTooManyRequests, "try again in 5 s")
	}
	s.signIn(t, other, password)
	s.Clock.Step(5 * time.Second)
	s.signIn(t, name, password)
}

func TestOneAddressIsThrottledAcrossNames(t *testing.T) {
	t.Parallel()
	s := siteOf(t, garrettest.Start(t, garrettest.WithFakeClock()), garrettest.REST)
	for range 20 {
		name := s.userWithHash(t, cheapHash(t, password))
		for range 5 {
			s.login(t, name, otherPassword).Want(t, http.StatusUnauthorized)
		}
	}
	name := s.userWithHash(t, cheapHash(t, password))
	s.login(t, name, password).Want(t, http.StatusTooManyRequests, "try again in 1 s")
	s.Clock.Step(time.Second)
	s.signIn(t, name, password)
}

func TestHashingIsCapped(t *testing.T) {
	t.Parallel()
	const callers = 90 // more than may hash or wait, and fewer than an address may fail
	s := siteOf(t, garrettest.Start(t, garrettest.WithFakeClock()), garrettest.REST)
	ctx, stop := context.WithCancel(garrettest.Context(t))
	refusals := make(chan *response, callers)
	var calling sync.WaitGroup
	for range callers {
		calling.Go(func() {
			for ctx.Err() == nil {
				answer, err := s.As("").Try(ctx, http.MethodPost, loginPath, object{"username": unique("nobody"), "password": password})
				if err != nil || answer.Code != http.StatusUnauthorized {
					refusals <- answer
					stop()
				}
				s.Clock.Step(time.Second) // which keeps the throttle out of it
			}
		})
	}
	calling.Wait()
	stop()
	first := <-refusals
	if first == nil {
		t.Fatal("no sign-in was turned away")
	}
	first.Want(t, http.StatusTooManyRequests, "too many passwords are being checked")
	name := s.userWithHash(t, cheapHash(t, password))
	garrettest.Eventually(t, "signing in works again", func() bool { return s.login(t, name, password).Code < http.StatusMultipleChoices })
}

func changeEndsOtherSignIns(t *testing.T, s site) {
	name := s.userWithHash(t, cheapHash(t, password))
	here, elsewhere := s.signIn(t, name, password), s.signIn(t, name, password)
	pipeline, link := s.admin.KeyFor(t, "user", name), s.invite(t, name)
	for _, unfit := range []string{"1234567", strings.Repeat("x", 1025)} {
		setPassword(t, here, name, unfit).Want(t, http.StatusUnprocessableEntity, "8 to 1024")
	}
	wantValid(t, elsewhere, link)
	setPassword(t, here, name, otherPassword).Object(t)
	wantRevoked(t, elsewhere, link)
	wantValid(t, here, pipeline)
	s.login(t, name, password).Want(t, http.StatusUnauthorized)

	rotated := secretOf(name, cheapHash(t, "from Git, and later"))
	s.admin.Put(t, rotated.Path(), rotated).Want(t, http.StatusOK)
	s.signIn(t, name, "from Git, and later")
	s.login(t, name, otherPassword).Want(t, http.StatusUnauthorized)
}

func passwordRef(t *testing.T, s site) {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(password)))
	name := s.userWithHash(t, digest+"\n")
	s.signIn(t, name, password)
	s.login(t, name, digest).Want(t, http.StatusUnauthorized)

	for _, unfit := range []string{password, strings.Replace(cheapHash(t, password), "m=8,", "m=4000000,", 1)} {
		secret := secretOf(name, unfit)
		if warning := s.admin.Put(t, secret.Path(), secret).Header.Get("Warning"); !strings.Contains(warning, "cannot sign in") {
			t.Errorf("%q earns the warning %q", unfit, warning)
		}
	}
	s.login(t, name, password).Want(t, http.StatusUnauthorized)
}

func passwordsTurnedOff(t *testing.T, s site) {
	name := s.userWithHash(t, cheapHash(t, password))
	session := s.signIn(t, name, password)
	configure(t, s.admin, "auth: {password: {disabled: true}}")
	s.login(t, name, password).Want(t, http.StatusForbidden, "turned off")
	wantValid(t, session)
	configure(t, s.admin, "")
	s.signIn(t, name, password)
}
