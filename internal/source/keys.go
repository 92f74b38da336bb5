package source

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/pgpour/pgpour/internal/report"
)

// anyRegion is where a role is assumed if the user names no region.
const anyRegion = "aws-global"

// loadAWSConfig reads the AWS_* variables and the profile as AWS's own tools do.
func loadAWSConfig(ctx context.Context) (aws.Config, error) {
	client := awshttp.NewBuildableClient().WithTimeout(patience).WithTransportOptions(onlyHTTP1)
	cfg, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion(anyRegion), config.WithHTTPClient(client), config.WithLogger(logging.Nop{}),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) { o.Client = atEndpoint(o.Client) }),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) { o.Client = atEndpoint(o.Client) }))
	if err != nil {
		return cfg, noKeys(err)
	}
	return cfg, nil
}

// atEndpoint has roles assumed at AWS_ENDPOINT_URL, unless they have an endpoint of
// their own. The chain overlooks that variable, and would send AWS a token that is
// meant for another service.
func atEndpoint[Client any](client Client) Client {
	roles, ok := any(client).(*sts.Client)
	endpoint := os.Getenv("AWS_ENDPOINT_URL")
	if !ok || endpoint == "" || roles.Options().BaseEndpoint != nil {
		return client
	}
	return any(sts.New(roles.Options(), func(o *sts.Options) { o.BaseEndpoint = &endpoint })).(Client)
}

// onlyHTTP1 keeps a retry off a connection that has gone silent: HTTP/1 closes one
// whose request timed out, where HTTP/2 would use it again.
func onlyHTTP1(t *http.Transport) {
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
}

// findKeys returns the keys of the first source that is set up, which must work. The
// machine's role comes last and needs no setting up, so without one there are no keys,
// as for a public bucket. It is no use to a service other than AWS's.
func findKeys(ctx context.Context, chain aws.CredentialsProvider, otherService bool) (*credentials.Credentials, error) {
	none := credentials.NewStatic("", "", "", credentials.SignatureAnonymous)
	optional := aws.IsCredentialsProvider(chain, (*ec2rolecreds.Provider)(nil)) && os.Getenv("AWS_PROFILE") == ""
	if optional && otherService && os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT") == "" {
		return none, nil
	}
	wait := patience
	if optional {
		wait = 2 * time.Second
	}
	asking, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	keys := credentials.New(awsKeys{chain})
	_, err := keys.GetWithContext(&credentials.CredContext{Context: asking})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && optional:
		return none, nil
	}
	return keys, err
}

// awsKeys gives the S3 client the keys of AWS's chain, which keeps and renews them.
type awsKeys struct{ chain aws.CredentialsProvider }

func (k awsKeys) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	ctx := context.Background()
	if cc != nil && cc.Context != nil {
		ctx = cc.Context
	}
	keys, err := k.chain.Retrieve(ctx)
	if err != nil {
		return credentials.Value{}, noKeys(err)
	}
	return credentials.Value{AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken, SignerType: credentials.SignatureV4}, nil
}

func (k awsKeys) Retrieve() (credentials.Value, error) { return k.RetrieveWithCredContext(nil) }
func (awsKeys) IsExpired() bool                        { return true }

// noKeys describes a failure of the chain. Its own text may quote a line of the
// profile or the output of a credential_process, so only the safe parts are shown.
func noKeys(err error) error {
	e := report.Failuref("the AWS_* variables or the default profile name a source of keys that gives none").
		Try("aws sts get-caller-identity shows more; with single sign-on, run aws sso login")
	if name := os.Getenv("AWS_PROFILE"); name != "" {
		e.Message = "AWS_PROFILE names the profile " + report.Quote([]byte(name)) + ", which is missing or gives no keys"
	}
	if refused, ok := errors.AsType[smithy.APIError](err); ok {
		e.Message += ": " + refused.ErrorCode()
	} else if unreached, ok := errors.AsType[*net.OpError](err); ok {
		e.Message += ": " + unreached.Error()
	}
	return e
}
