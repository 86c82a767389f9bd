package container

import (
	"cmp"
	"encoding/json"
	"net/http"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/codes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/garret-io/garret/server/internal/apierror"
)

func errNotFound(name string) error {
	return apierror.New(http.StatusNotFound, metav1.StatusReasonNotFound, "Not found: %s.", name)
}

func errExists(name string) error {
	return apierror.New(http.StatusConflict, metav1.StatusReasonAlreadyExists, "Already exists: %s.", name)
}

// reasons are the words of Google's older error format, which its clients still show.
var reasons = map[codes.Code]string{
	codes.InvalidArgument:    "badRequest",
	codes.FailedPrecondition: "failedPrecondition",
	codes.Unauthenticated:    "authError",
	codes.PermissionDenied:   "forbidden",
	codes.NotFound:           "notFound",
	codes.AlreadyExists:      "alreadyExists",
	codes.Aborted:            "aborted",
	codes.ResourceExhausted:  "limitExceeded",
	codes.Unimplemented:      "httpMethodNotAllowed",
}

// failure words an error as Google does.
func failure(err error) (httpCode int, body []byte) {
	status, kind := apierror.Status(err), apierror.Code(err)
	switch httpCode = int(status.GetCode()); {
	case httpCode == http.StatusMethodNotAllowed:
		kind = codes.Unimplemented
	case kind == codes.InvalidArgument, kind == codes.Internal && httpCode < http.StatusInternalServerError:
		httpCode, kind = http.StatusBadRequest, codes.InvalidArgument
	}
	body, _ = json.Marshal(object{"error": object{ //nolint:errchkjson // numbers and strings
		"code": httpCode, "message": status.GetMessage(), "status": code.Code(kind).String(),
		"errors": []object{{"message": status.GetMessage(), "domain": "global", "reason": cmp.Or(reasons[kind], "backendError")}},
	}})
	return httpCode, body
}
