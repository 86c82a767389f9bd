package sieve

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const maxStatusSize = 64 << 10

func failure(code int, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message,
	}}
}

// errUnreadable leaves out the decoder's words, which quote what it was reading.
func errUnreadable() error {
	return apierrors.NewServiceUnavailable("the cluster's answer broke off or was malformed")
}

// expiredError is the cluster's 410. It keeps the token that comes with one out
// of the status, so that it cannot reach a client unsealed.
type expiredError struct {
	*apierrors.StatusError

	token string
}

func (e expiredError) Unwrap() error { return e.StatusError }

// refusal is as much of the cluster's Status as a tenant may read. The code is
// 0 for a watch's ERROR event.
//
// Words about the request pass. Those about a failure do not: one to convert
// or decrypt names the object, whoever it belongs to.
func refusal(code int, body []byte) error {
	var status metav1.Status
	_ = json.Unmarshal(body, &status) // a proxy on the way may answer in any form
	code = cmp.Or(code, int(status.Code))
	told := failure(code, status.Reason, fmt.Sprintf("the cluster answered a request across namespaces with %d %s", code, http.StatusText(code)))
	switch code {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusGone:
		told.ErrStatus.Message = cmp.Or(status.Message, told.ErrStatus.Message)
	case http.StatusForbidden:
		told.ErrStatus.Message = "the cluster does not let Garret read this resource across namespaces; name a namespace"
	case http.StatusUnauthorized:
		// The client would take a 401 to be about its own key.
		return apierrors.NewServiceUnavailable("the cluster refused Garret's credentials")
	}
	if code < http.StatusBadRequest {
		return errUnreadable()
	}
	if code == http.StatusGone {
		return expiredError{told, status.Continue}
	}
	if details := status.Details; details != nil && details.RetryAfterSeconds > 0 {
		told.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: details.RetryAfterSeconds}
		// By this cause an informer knows to drop its version, as it must after a restore.
		if tooLarge := metav1.CauseTypeResourceVersionTooLarge; apierrors.HasStatusCause(&apierrors.StatusError{ErrStatus: status}, tooLarge) {
			told.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: tooLarge, Message: "Too large resource version"}}
		}
	}
	return told
}

func isCompacted(err error) bool {
	_, ok := errors.AsType[expiredError](err)
	return ok
}
