package provider

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

// RegistryLogin opens an account's private container registry.
type RegistryLogin struct {
	Username, Password, Endpoint string
	Expires                      time.Time
}

// RegistryLogin calls ECR's GetAuthorizationToken. It uses only the SDK's
// signer: ECR's client allocates 0.7 MiB at the start of every process.
func (a *AWS) RegistryLogin(ctx context.Context) (RegistryLogin, error) {
	session, release := a.session()
	defer release()
	signed, err := a.registryRequest(ctx, session)
	if err != nil {
		return RegistryLogin{}, awsError(err)
	}
	got, err := session.call(ctx, a.config.Retry, signed)
	if err != nil {
		return RegistryLogin{}, err
	}
	var reply struct {
		ErrorType         string `json:"__type"`
		AuthorizationData []struct {
			AuthorizationToken []byte
			ProxyEndpoint      string
			ExpiresAt          float64
		}
	}
	decoded := decodeJSON(got.body, &reply)
	code := reply.ErrorType[strings.LastIndex(reply.ErrorType, "#")+1:]
	switch {
	case !got.ok() && errorCode.fits(code):
		return RegistryLogin{}, &awsRefusalError{"GetAuthorizationToken", code}
	case !got.ok():
		return RegistryLogin{}, got.refusal("AWS", "GetAuthorizationToken", nil)
	case !decoded || len(reply.AuthorizationData) == 0:
		return RegistryLogin{}, errStrange("AWS")
	}
	login := reply.AuthorizationData[0]
	username, password, found := strings.Cut(string(login.AuthorizationToken), ":")
	if !found {
		return RegistryLogin{}, errStrange("AWS")
	}
	return RegistryLogin{username, password, login.ProxyEndpoint, time.Unix(int64(login.ExpiresAt), 0)}, nil
}

func (a *AWS) registryRequest(ctx context.Context, session *awsSession) (request, error) {
	address := a.settings.AWSEndpoint
	if address == "" {
		// Every service of a region has the same domain, which the SDK knows.
		sibling, err := secretsmanager.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, secretsmanager.EndpointParameters{Region: &a.config.Region})
		if err != nil {
			return request{}, err
		}
		address = "https://api.ecr." + strings.TrimPrefix(sibling.URI.Host, "secretsmanager.")
	}
	credentials, err := session.credentials.Retrieve(ctx)
	if err != nil {
		return request{}, err
	}
	const body = "{}"
	model, err := http.NewRequestWithContext(ctx, http.MethodPost, address+"/", strings.NewReader(body))
	if err != nil {
		return request{}, err
	}
	model.Header.Set("Content-Type", "application/x-amz-json-1.1")
	model.Header.Set("X-Amz-Target", "AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken")
	err = v4.NewSigner().SignHTTP(ctx, credentials, model, fmt.Sprintf("%x", sha256.Sum256([]byte(body))), "ecr", a.config.Region, time.Now())
	return request{model.Method, model.URL.String(), model.Header, json.RawMessage(body)}, err
}
