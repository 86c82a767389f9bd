package provider

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/aws/smithy-go"
)

// AWSConfig needs a region and an access key.
type AWSConfig struct {
	// Dialer is not used for the administrator's [Settings.AWSEndpoint].
	Dialer *net.Dialer `json:"-"`
	Retry  Retry

	Region                                     string
	AccessKeyID, SecretAccessKey, SessionToken string
	// Role is the ARN of a role to assume with the key.
	Role, ExternalID string
	// EarlierRoles are assumed in turn before Role, which alone gets the external ID and the tags.
	EarlierRoles      []string
	SessionTags       [][2]string
	TransitiveTagKeys []string

	// Prefix goes before the remote key of Push and Delete.
	Prefix string
	// ForceDelete leaves no recovery window. Otherwise it is RecoveryWindowDays, or AWS's 30.
	ForceDelete        bool
	RecoveryWindowDays int64
}

// AWS is a client of Secrets Manager, STS and ECR.
type AWS struct {
	config   AWSConfig
	settings Settings
	key      sessionKey
}

// The region becomes part of a host name.
var awsRegion = shapeOf(`[a-z]+(-[a-z]+)+-\d+`, 63)

// AWS makes a client.
func (s Settings) AWS(config AWSConfig) (*AWS, error) {
	for _, credential := range []*string{&config.AccessKeyID, &config.SecretAccessKey, &config.SessionToken} {
		*credential = strings.TrimSpace(*credential)
	}
	days := config.RecoveryWindowDays
	switch {
	case !awsRegion.fits(config.Region):
		return nil, fmt.Errorf("%q is not the name of an AWS region", config.Region)
	case config.AccessKeyID == "" || config.SecretAccessKey == "":
		return nil, errors.New("an access key ID and a secret access key are needed; Garret never uses an AWS identity of its own")
	case days != 0 && (days < 7 || days > 30 || config.ForceDelete):
		return nil, errors.New("a recovery window is 7 to 30 days, and cannot be combined with deleting without recovery")
	case s.AWSEndpoint != "":
		config.Dialer = nil
	}
	key, err := keyOf(config.Dialer, config)
	return &AWS{config, s, key}, err
}

type awsSession struct {
	*wire

	secrets     *secretsmanager.Client
	tokens      *sts.Client
	credentials aws.CredentialsProvider
}

// session builds each client from its options alone, which unlike the SDK's config package reads nothing.
func (a *AWS) session() (*awsSession, func()) {
	return borrow(a.settings.Pool, a.key, func() *awsSession {
		link := newWire("AWS", a.config.Dialer, a.settings.defaultTrust())
		region, endpoint, limits := a.config.Region, optional(a.settings.AWSEndpoint), a.config.Retry.bounded()
		retryer := retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.RateLimiter = limits.Max+1, ratelimit.None
			o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return limits.Interval, nil })
		})
		tokensWith := func(credentials aws.CredentialsProvider) *sts.Client {
			return sts.New(sts.Options{Region: region, BaseEndpoint: endpoint, Credentials: credentials, HTTPClient: link, Retryer: retryer})
		}
		var credentials aws.CredentialsProvider = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: a.config.AccessKeyID, SecretAccessKey: a.config.SecretAccessKey, SessionToken: a.config.SessionToken}, nil
		})
		for _, role := range a.roles() {
			credentials = aws.NewCredentialsCache(assumeRole(tokensWith(credentials), role))
		}
		return &awsSession{
			wire: link, credentials: credentials, tokens: tokensWith(credentials),
			secrets: secretsmanager.New(secretsmanager.Options{Region: region, BaseEndpoint: endpoint, Credentials: credentials, HTTPClient: link, Retryer: retryer}),
		}
	})
}

func (a *AWS) roles() (chain []sts.AssumeRoleInput) {
	for _, role := range a.config.EarlierRoles {
		chain = append(chain, sts.AssumeRoleInput{RoleArn: &role})
	}
	if a.config.Role == "" {
		return chain
	}
	last := sts.AssumeRoleInput{RoleArn: &a.config.Role, ExternalId: optional(a.config.ExternalID), TransitiveTagKeys: a.config.TransitiveTagKeys}
	for _, tag := range a.config.SessionTags {
		last.Tags = append(last.Tags, ststypes.Tag{Key: &tag[0], Value: &tag[1]})
	}
	return append(chain, last)
}

func assumeRole(tokens *sts.Client, input sts.AssumeRoleInput) aws.CredentialsProviderFunc {
	input.RoleSessionName = new("garret")
	return func(ctx context.Context) (aws.Credentials, error) {
		role, err := tokens.AssumeRole(ctx, &input)
		if err != nil {
			return aws.Credentials{}, awsError(err)
		}
		got := role.Credentials
		if got == nil {
			return aws.Credentials{}, errStrange("AWS")
		}
		return aws.Credentials{
			AccessKeyID: aws.ToString(got.AccessKeyId), SecretAccessKey: aws.ToString(got.SecretAccessKey), SessionToken: aws.ToString(got.SessionToken),
			CanExpire: true, Expires: aws.ToTime(got.Expiration),
		}, nil
	}
}

// Validate asks STS who the caller is, which needs no permission.
func (a *AWS) Validate(ctx context.Context) error {
	session, release := a.session()
	defer release()
	_, err := session.tokens.GetCallerIdentity(ctx, nil)
	return awsError(err)
}

// SecretValue returns a secret's string or its bytes. The version's ID and stage may be empty.
func (a *AWS) SecretValue(ctx context.Context, name, versionID, versionStage string) ([]byte, error) {
	session, release := a.session()
	defer release()
	secret, err := session.secrets.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{
		SecretId: &name, VersionId: optional(versionID), VersionStage: optional(versionStage),
	})
	switch {
	case err != nil:
		return nil, awsError(err)
	case secret.SecretString != nil:
		return []byte(*secret.SecretString), nil
	case secret.SecretBinary == nil:
		return nil, errStrange("AWS")
	}
	return secret.SecretBinary, nil
}

// SessionTokenRequest may be empty.
type SessionTokenRequest struct {
	DurationSeconds         int32
	SerialNumber, TokenCode string // of a second factor
}

// AWSSession is a temporary access key.
type AWSSession struct {
	AccessKeyID, SecretAccessKey, SessionToken string
	Expires                                    time.Time
}

// SessionToken calls STS's GetSessionToken.
func (a *AWS) SessionToken(ctx context.Context, request SessionTokenRequest) (AWSSession, error) {
	session, release := a.session()
	defer release()
	reply, err := session.tokens.GetSessionToken(ctx, &sts.GetSessionTokenInput{
		DurationSeconds: optional(request.DurationSeconds), SerialNumber: optional(request.SerialNumber), TokenCode: optional(request.TokenCode),
	})
	if err != nil {
		return AWSSession{}, awsError(err)
	}
	got := reply.Credentials
	if got == nil {
		return AWSSession{}, errStrange("AWS")
	}
	return AWSSession{aws.ToString(got.AccessKeyId), aws.ToString(got.SecretAccessKey), aws.ToString(got.SessionToken), aws.ToTime(got.Expiration)}, nil
}

func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// awsRefusalError keeps the code of an error, and not its message, which may quote the request.
type awsRefusalError struct{ operation, code string }

func (e *awsRefusalError) Error() string {
	return fmt.Sprintf("AWS answered %s with %s", e.operation, e.code)
}

func (e *awsRefusalError) Is(target error) bool {
	return target == ErrNotFound && e.code == "ResourceNotFoundException" ||
		target == errRaced && e.code == "ResourceExistsException"
}

var errorCode = shapeOf(`[A-Za-z_.]+`, 64)

func awsError(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*wireError](err); ok {
		return failure
	}
	if refusal, ok := errors.AsType[*awsRefusalError](err); ok {
		return refusal // of the role
	}
	operation, _ := errors.AsType[*smithy.OperationError](err)
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && operation != nil && errorCode.fits(refusal.ErrorCode()) {
		return &awsRefusalError{operation.Operation(), refusal.ErrorCode()}
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return explain("AWS", err)
	}
	return errStrange("AWS")
}
