package identity_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func newLink(user string) object {
	return garrettest.Manifest("ResetAccessKey", unique("link")).With("spec.user", user)
}

// invite returns a client with the secret of a new link.
func (s site) invite(t *testing.T, user string) *client {
	t.Helper()
	reset := create(t, s.admin, newLink(user))
	secret := reset.Object(t).Text("spec.key")
	reset.Want(t, http.StatusCreated, s.URL+"/reset#key="+secret)
	return s.as(t, secret)
}

func linkWorksOnce(t *testing.T, s site) {
	name, _ := s.enrol(t)
	link, second := s.invite(t, name), s.invite(t, name)
	path := "users/" + name + "/profile"
	change(t, s.admin, "ownedaccesskeys/"+self(t, link).Object(t).Text("status.accessKey"), "metadata.finalizers", []string{"example.org/keep"})

	// None of these spends it.
	link.Post(t, path, object{"displayName": "No password"}).Want(t, http.StatusUnprocessableEntity, "password")
	link.Post(t, path, object{"password": password, "username": "admin"}).Want(t, http.StatusUnprocessableEntity, "another user has it")
	link.Post(t, path+"?dryRun=All", object{"password": password}).Object(t)

	setPassword(t, link, name, password).Object(t)
	setPassword(t, link, name, otherPassword).Want(t, http.StatusUnauthorized)
	wantRevoked(t, second)
	s.signIn(t, name, password)
	create(t, s.admin, newLink("nobody")).Want(t, http.StatusUnprocessableEntity, "spec.user")
}

func racedLinkHasOneWinner(t *testing.T, s site) {
	name, user := s.enrol(t)
	link, path := s.invite(t, name), "users/"+name+"/profile"
	var winners []string
	for i, answer := range race(t, 3, func(i int) (*response, error) {
		return link.Try(t.Context(), http.MethodPost, path, object{"password": fmt.Sprint("racer no. ", i), "displayName": fmt.Sprint("racer no. ", i)})
	}) {
		if answer.Code != http.StatusUnauthorized {
			answer.Object(t)
			winners = append(winners, fmt.Sprint("racer no. ", i))
		}
	}
	if len(winners) != 1 {
		t.Fatalf("the link was redeemed by %q", winners)
	}
	wantFields(t, user.Get(t, path).Object(t), map[string]string{"displayName": winners[0]})
	s.signIn(t, name, winners[0])
}

func linkExpires(t *testing.T, s site) {
	name, _ := s.enrol(t)
	link, brief := s.invite(t, name), s.as(t, s.admin.Create(t, newLink(name).With("spec.ttl", 60)).Text("spec.key"))
	s.Clock.Step(time.Minute)
	wantRevoked(t, brief)
	s.Clock.Step(72*time.Hour - time.Minute - time.Second)
	wantValid(t, link)
	s.Clock.Step(time.Second)
	setPassword(t, link, name, password).Want(t, http.StatusUnauthorized)
}

func linkCanDoNothingElse(t *testing.T, s site) {
	name, _ := s.enrol(t, adminRole)
	other, _ := s.enrol(t)
	link := s.invite(t, name)
	for _, answer := range []*response{
		link.Get(t, "teams"), link.Get(t, "users/"+name), link.Get(t, "users/"+name+"/profile"),
		create(t, link, newKey(object{})), create(t, link, newLink(name)), s.trade(t, link), setPassword(t, link, other, password),
		s.As(link.Token()).Get(t, "teams?watch=true"),
		setPassword(t, link.WithHeader("Impersonate-User", "admin"), name, password),
	} {
		answer.Want(t, http.StatusForbidden)
	}
}
