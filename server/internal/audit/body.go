package audit

import (
	"net/http"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

const maxBodyBytes = 64 << 10

// Why an event lacks a body.
const (
	omittedLarge     = "it is larger than 64 KiB"
	omittedSecret    = "a patch of this kind may hold secrets"
	omittedRelease   = "Helm releases are read from Secrets"
	omittedMalformed = "the patch is malformed"
)

// The functions here return a body as a JSON object, or else why it is left out.
// Both are empty if there is no body.

// requestBody returns what a REST client would have sent.
func requestBody(request *Request) (body, omission string) {
	if request.Body == nil || request.Method == nil || len(request.Method.Routes) == 0 {
		return "", ""
	}
	if patch, ok := request.Body.(*commonv1.PatchRequest); ok {
		if request.hasSecrets() {
			return "", omittedSecret
		}
		return patchBody(patch.GetPatch().GetData())
	}
	switch route, message := request.Method.Routes[0], request.Body.ProtoReflect(); {
	case route.Body != nil && message.Has(route.Body):
		return redacted(message.Get(route.Body).Message().Interface())
	case route.Body == nil && (route.HTTPMethod == http.MethodPost || route.HTTPMethod == http.MethodPut):
		return redacted(request.Body)
	}
	return "", ""
}

func patchBody(patch []byte) (body, omission string) {
	if len(patch) > maxBodyBytes {
		return "", omittedLarge
	}
	text, _, err := kubejson.FromYAML(patch)
	if len(text) > maxBodyBytes {
		return "", omittedLarge
	}
	var value structpb.Value
	if err == nil {
		_, err = kubejson.Unmarshal(text, &value)
	}
	switch object := value.GetStructValue(); {
	case err == nil && object != nil:
		annotations := object.GetFields()["metadata"].GetStructValue().GetFields()["annotations"]
		delete(annotations.GetStructValue().GetFields(), schema.LastApplied)
		return bounded(object)
	case err == nil && value.GetListValue() != nil:
		return bounded(&structpb.Struct{Fields: map[string]*structpb.Value{"operations": &value}})
	}
	return "", omittedMalformed
}

func responseBody(action schema.Action, reply proto.Message) (body, omission string) {
	if action.Resource == "helmreleases" {
		return "", omittedRelease
	}
	switch reply := reply.(type) {
	case *resource.Deletion:
		if reply.Kept != nil {
			return redacted(reply.Kept.Message)
		}
		return redacted(reply.Status)
	case *resource.List: // must not be built before it is known to be small
		size := 0
		for _, item := range reply.Items {
			if size += proto.Size(item.Message); size > maxBodyBytes {
				return "", omittedLarge
			}
		}
	}
	return redacted(reply.ProtoReflect().Interface())
}

func redacted(message proto.Message) (body, omission string) {
	if proto.Size(message) > maxBodyBytes {
		return "", omittedLarge
	}
	return bounded(schema.Redact(message, commonv1.Secrecy_SECRECY_UNSPECIFIED))
}

func bounded(message proto.Message) (body, omission string) {
	if text := kubejson.Marshal(message); len(text) <= maxBodyBytes {
		return string(text), ""
	}
	return "", omittedLarge
}
