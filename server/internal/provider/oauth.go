package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// cloudRetry is for Azure and GCP, whose manifests have no setting. Somebody is waiting for these reads.
var cloudRetry = Retry{Max: 2, Interval: 250 * time.Millisecond}

var oauthPhrases = []known{
	{"invalid_client", "the client or its secret is wrong"},
	{"unauthorized_client", "the client is unknown, or may not use this grant"},
	{"invalid_grant", "the key or the account is not valid"},
	{"invalid_scope", "the scope is not valid"},
}

// accessToken trades a grant at an OAuth token URL. Those of Azure and GCP last an hour, so it outlives a session.
func (w *wire) accessToken(ctx context.Context, tokenURL string, grant url.Values) (string, error) {
	got, err := w.call(ctx, cloudRetry, request{http.MethodPost, tokenURL, http.Header{}, grant})
	if err != nil {
		return "", err
	}
	if !got.ok() {
		// Not wrapped: a login's 404 must not pass for a missing value.
		return "", errors.New(got.refusal(w.peer, "the login", oauthPhrases).Error())
	}
	var reply struct {
		Token string `json:"access_token"`
	}
	if !decodeJSON(got.body, &reply) || reply.Token == "" {
		return "", fmt.Errorf("the login to %s gave no token; check the address", w.peer)
	}
	return reply.Token, nil
}
