package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/genproto/googleapis/api/httpbody"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/kubejson"
)

// marshaler leaves both directions to the exchange.
type marshaler struct{}

func (marshaler) ContentType(any) string               { return mediaJSON }
func (marshaler) Marshal(any) ([]byte, error)          { return nil, nil }
func (marshaler) Unmarshal([]byte, any) error          { return errors.ErrUnsupported }
func (marshaler) NewEncoder(io.Writer) runtime.Encoder { return nil }

func (marshaler) NewDecoder(reader io.Reader) runtime.Decoder {
	decoder, _ := reader.(body)
	return decoder
}

// body stands in for a request's body, since that is all that a decoder is given.
// To the generated code, which drains it, it is empty.
type body struct{ *exchange }

func (body) Read([]byte) (int, error) { return 0, io.EOF }
func (body) Close() error             { return nil }

// Decode is given the whole request, or the address of its field for the body.
func (b body) Decode(into any) error {
	message, whole := into.(proto.Message)
	if !whole {
		pointer := reflect.ValueOf(into).Elem()
		pointer.Set(reflect.New(pointer.Type().Elem()))
		message, _ = reflect.TypeAssert[proto.Message](pointer)
	}
	b.unreadable = b.decode(message)
	return b.unreadable
}

func (e *exchange) decode(into proto.Message) error {
	data, err := e.readBody()
	if err != nil {
		return err
	}
	switch into := into.(type) {
	case *httpbody.HttpBody:
		into.ContentType, into.Data = e.request.Header.Get("Content-Type"), data
		return nil
	case *commonv1.DeleteOptions:
		return e.decodeDeleteOptions(data, into)
	}
	if len(data) == 0 && into.ProtoReflect().Descriptor().Fields().Len() == 0 {
		return nil
	}
	return e.unmarshal(data, into)
}

func tooLarge(limit int64) error {
	return apierror.TooLarge("the request's body is larger than %s", size(limit))
}

func size(bytes int64) string {
	if bytes >= 1<<20 {
		return fmt.Sprint(bytes>>20, " MiB")
	}
	return fmt.Sprint(bytes>>10, " KiB")
}

func (e *exchange) readBody() ([]byte, error) {
	const trusted = 64 << 10 // beyond this, memory follows what arrives and not what is announced
	limit := e.call.MaxBytes()
	if e.request.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	data := bytes.NewBuffer(make([]byte, 0, min(max(e.request.ContentLength, 0), trusted)+bytes.MinRead))
	_, err := data.ReadFrom(http.MaxBytesReader(e.response, e.request.Body, limit))
	switch _, past := errors.AsType[*http.MaxBytesError](err); {
	case past:
		return nil, tooLarge(limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, apierror.New(http.StatusRequestTimeout, metav1.StatusReasonTimeout, "the request's body arrived too slowly")
	case err != nil:
		return nil, apierror.BadRequest("the request's body was cut short")
	}
	return data.Bytes(), nil
}

func (e *exchange) unmarshal(data []byte, into proto.Message) (err error) {
	var repeated, strays []string
	switch mediaType, _, _ := mime.ParseMediaType(cmp.Or(e.request.Header.Get("Content-Type"), mediaJSON)); mediaType {
	case mediaJSON:
	case mediaYAML:
		data, repeated, err = kubejson.FromYAML(data)
	case kuberuntime.ContentTypeProtobuf:
		if strings.HasSuffix(e.target.Group, ".k8s.io") {
			return unmarshalKubeProtobuf(data, into)
		}
		fallthrough
	default:
		return apierror.New(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
			"the body's content type must be %s or %s", mediaJSON, mediaYAML)
	}
	if err == nil {
		strays, err = kubejson.Unmarshal(data, into)
	}
	if err != nil {
		return apierror.Undecodable("the body", err)
	}
	e.call.Strays = slices.Concat(repeated, strays)
	return nil
}

// unmarshalKubeProtobuf reads what kubectl sends for Kubernetes' own kinds, whose field numbers ours share.
func unmarshalKubeProtobuf(data []byte, into proto.Message) error {
	var envelope kuberuntime.Unknown
	data, marked := bytes.CutPrefix(data, []byte("k8s\x00"))
	if !marked || envelope.Unmarshal(data) != nil || (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(envelope.Raw, into) != nil {
		return apierror.BadRequest("the body is not in Kubernetes' protobuf form")
	}
	return nil
}

// decodeDeleteOptions takes them from the body and from the query, so that a dry run in either is one.
func (e *exchange) decodeDeleteOptions(data []byte, options *commonv1.DeleteOptions) error {
	if len(data) > 0 {
		if err := e.unmarshal(data, options); err != nil {
			return err
		}
	}
	query := e.request.URL.Query()
	for _, name := range []string{"uid", "resourceVersion"} {
		if e.target.Name != "" && query.Has(name) {
			query["preconditions."+name] = query[name]
		}
	}
	if err := runtime.PopulateQueryParameters(options, query, &utilities.DoubleArray{}); err != nil {
		return apierror.BadRequest("%v", err)
	}
	return nil
}
