package generators

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	esv1 "github.com/garret-io/garret/gen/garret/externalsecrets/v1"
	genv1 "github.com/garret-io/garret/gen/garret/generators/v1alpha1"
	"github.com/garret-io/garret/server/internal/provider"
	"github.com/garret-io/garret/server/internal/stores"
)

type awsSpec interface {
	GetRegion() string
	GetAuth() *esv1.AWSAuth
	GetRole() string
}

func (r *run) awsClient(ctx context.Context, spec awsSpec) (*provider.AWS, error) {
	return r.AWS(ctx, &esv1.AWSProvider{Region: spec.GetRegion(), Auth: spec.GetAuth(), Role: spec.GetRole()}, provider.Retry{})
}

var sessionTokens = recipe[*genv1.STSSessionTokenSpec]{
	validate: func(path *field.Path, spec *genv1.STSSessionTokenSpec) field.ErrorList {
		faults := stores.ValidateAWSAuth(path.Child("auth"), spec.GetAuth())
		if seconds := spec.GetRequestParameters().GetSessionDuration(); seconds != 0 {
			faults = append(faults, within(path.Child("requestParameters", "sessionDuration"), seconds, 900, 129_600)...)
		}
		return faults
	},
	generate: func(ctx context.Context, use *run, spec *genv1.STSSessionTokenSpec) (data, error) {
		client, err := use.awsClient(ctx, spec)
		if err != nil {
			return nil, err
		}
		asked := spec.GetRequestParameters()
		session, err := client.SessionToken(ctx, provider.SessionTokenRequest{
			DurationSeconds: asked.GetSessionDuration(), SerialNumber: asked.GetSerialNumber(), TokenCode: asked.GetTokenCode(),
		})
		if err != nil {
			return nil, err
		}
		return data{
			"access_key_id": []byte(session.AccessKeyID), "secret_access_key": []byte(session.SecretAccessKey),
			"session_token": []byte(session.SessionToken), "expiration": decimal(session.Expires.Unix()),
		}, nil
	},
}

var registryLogins = recipe[*genv1.ECRAuthorizationTokenSpec]{
	validate: func(path *field.Path, spec *genv1.ECRAuthorizationTokenSpec) field.ErrorList {
		return stores.ValidateAWSAuth(path.Child("auth"), spec.GetAuth())
	},
	generate: func(ctx context.Context, use *run, spec *genv1.ECRAuthorizationTokenSpec) (data, error) {
		client, err := use.awsClient(ctx, spec)
		if err != nil {
			return nil, err
		}
		login, err := client.RegistryLogin(ctx)
		if err != nil {
			return nil, err
		}
		return data{
			"username": []byte(login.Username), "password": []byte(login.Password),
			"proxy_endpoint": []byte(login.Endpoint), "expires_at": decimal(login.Expires.Unix()),
		}, nil
	},
}
