package source

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/pgpour/pgpour/internal/report"
)

// A Bucket is a bucket of S3, with the client that reaches it.
type Bucket struct {
	Client *minio.Client
	Name   string
}

// OpenBucket returns the bucket and the key of a location, which is BUCKET/KEY,
// at the service that the AWS_* variables describe. The bucket need not exist.
func OpenBucket(ctx context.Context, location string) (b Bucket, key string, err error) {
	b.Name, key, _ = strings.Cut(location, "/")
	if strings.ContainsAny(b.Name, "@:") {
		return b, "", report.Usagef("an s3 URL is s3://BUCKET/KEY").Try("give the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	u, err := url.Parse(cmp.Or(endpoint, "https://s3.amazonaws.com"))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return b, "", report.Usagef("the S3 endpoint is not an http or https URL").Try("check AWS_ENDPOINT_URL_S3 and AWS_ENDPOINT_URL")
	}
	var role credentials.Provider
	if endpoint == "" && !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		role = &credentials.IAM{Client: &http.Client{Timeout: 2 * time.Second}}
	}
	opts := &minio.Options{Secure: u.Scheme == "https", Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), MaxRetries: 3}
	opts.Creds, err = findKeys(ctx, role)
	if err != nil {
		return b, "", err
	}
	b.Client, err = minio.New(u.Host, opts)
	if err != nil || opts.Region == "" {
		return b, key, err
	}
	// The variable is the user's usual region, and the bucket may be in another.
	// A client that is given a region does not follow it there.
	_, err = b.Client.BucketExists(ctx, b.Name)
	switch answer := minio.ToErrorResponse(err); {
	case err != nil && answer.StatusCode == 0:
		return b, "", failure("s3://"+location, withoutURL(err))
	case answer.Region == "" || answer.Region == opts.Region:
		return b, key, nil // whatever else is wrong shows with the key
	default:
		opts.Region = answer.Region
		b.Client, err = minio.New(u.Host, opts)
		return b, key, err
	}
}

// findKeys returns the keys of the environment, else the profile's, else those
// of the machine's role, which may be nil, else none.
//
// The library's own chain passes over a profile that fails, and so acts as someone
// else. Having found no keys, it waits for the role again before each request.
func findKeys(ctx context.Context, role credentials.Provider) (*credentials.Credentials, error) {
	profile := new(credentials.FileAWSCredentials)
	for _, provider := range []credentials.Provider{new(credentials.EnvAWS), profile, role} {
		if provider == nil {
			continue
		}
		keys := credentials.New(provider)
		found, err := keys.GetWithContext(&credentials.CredContext{Context: ctx})
		switch name := os.Getenv("AWS_PROFILE"); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil && found.AccessKeyID != "":
			return keys, nil
		case err != nil && provider == profile && name != "": // the error may quote a line of the file
			return nil, report.Failuref("AWS_PROFILE names the profile %q, which is missing or gives no keys", name).
				Try("check the name; with single sign-on, run aws sso login")
		}
	}
	return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), nil
}
