package source

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"github.com/minio/minio-go/v7/pkg/signer"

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
	cfg, err := loadAWSConfig(ctx)
	if err != nil {
		return b, "", err
	}
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), aws.ToString(cfg.BaseEndpoint))
	u, err := url.Parse(cmp.Or(endpoint, "https://s3.amazonaws.com"))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return b, "", report.Usagef("the S3 endpoint is not an http or https URL").Try("check AWS_ENDPOINT_URL_S3 and AWS_ENDPOINT_URL")
	}
	keys, err := findKeys(ctx, cfg.Credentials, endpoint != "")
	if err != nil {
		return b, "", err
	}
	opts, err := clientOptions(u, keys)
	if err != nil {
		return b, "", err
	}
	if cfg.Region != anyRegion {
		opts.Region = cfg.Region
	}
	b.Client, err = minio.New(u.Host, opts)
	if err != nil || opts.Region == "" {
		return b, key, err
	}
	// That is the user's usual region, and the bucket may be in another.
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

func clientOptions(endpoint *url.URL, keys *credentials.Credentials) (*minio.Options, error) {
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	onlyHTTP1(transport)
	opts := &minio.Options{Creds: keys, Secure: secure, Transport: transport, MaxRetries: 3}
	if strings.Trim(endpoint.Path, "/") != "" {
		opts.Transport, opts.BucketLookup = belowPath{transport, endpoint, keys}, minio.BucketLookupPath
	}
	return opts, nil
}

// belowPath moves requests below an endpoint's path, which the client cannot have,
// and signs them again. An upload must not be signed chunk by chunk.
type belowPath struct {
	next     http.RoundTripper
	endpoint *url.URL
	keys     *credentials.Credentials
}

var signedRegion = regexp.MustCompile(`/\d{8}/([^/]*)/s3/aws4_request`)

func (t belowPath) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Path = strings.TrimSuffix(t.endpoint.Path, "/") + req.URL.Path
	req.URL.RawPath = s3utils.EncodePath(req.URL.Path)
	if region := signedRegion.FindStringSubmatch(req.Header.Get("Authorization")); region != nil {
		keys, err := t.keys.GetWithContext(&credentials.CredContext{Context: req.Context()})
		if err != nil {
			return nil, err
		}
		req = signer.SignV4(*req, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, region[1])
	}
	return t.next.RoundTrip(req)
}
