package storage

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/temp"
)

type bucket struct {
	client       *minio.Client
	name, prefix string
}

func openBucket(ctx context.Context, path string) (Store, error) {
	name, prefix, _ := strings.Cut(path, "/")
	if strings.ContainsAny(name, "@:") {
		return nil, report.Usagef("storage in S3 is s3://BUCKET/PREFIX").Try("give the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	client, err := newClient()
	if err != nil {
		return nil, err
	}
	if exists, err := client.BucketExists(ctx, name); err != nil {
		return nil, report.Failuref("reach bucket %s: %v", name, err).Try("check the AWS_* variables")
	} else if !exists {
		return nil, report.Failuref("there is no bucket %s", name).Try("create it, or change storage")
	}
	return bucket{client, name, strings.TrimPrefix(strings.TrimSuffix(prefix, "/")+"/", "/")}, nil
}

// newClient reads the variables by which a load reaches S3.
func newClient() (*minio.Client, error) {
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	chain := []credentials.Provider{new(credentials.EnvAWS), new(credentials.FileAWSCredentials)}
	if endpoint == "" {
		endpoint = "https://s3.amazonaws.com"
		if !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
			chain = append(chain, new(credentials.IAM))
		}
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" {
		return nil, report.Usagef("AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL is not a URL")
	}
	region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	return minio.New(u.Host, &minio.Options{Creds: credentials.NewChainCredentials(chain), Secure: u.Scheme != "http", Region: region})
}

func (b bucket) Location(name string) string { return "s3://" + b.name + "/" + b.prefix + name }

// Put goes through a temporary file. For a stream of unknown size the client
// would keep megabytes in memory for as long as the sender takes.
func (b bucket) Put(ctx context.Context, name string, r io.Reader) (int64, error) {
	file, err := temp.New()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := io.Copy(file, r)
	if err != nil {
		return 0, err
	}
	_, err = b.client.PutObject(ctx, b.name, b.prefix+name, io.NewSectionReader(file, 0, size), size, minio.PutObjectOptions{})
	return size, err
}

func (b bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	body, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
	return body, err
}

func (b bucket) Delete(ctx context.Context, name string) error {
	return b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{})
}

func (b bucket) Before(ctx context.Context, t time.Time) (names []string, err error) {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix}) {
		if object.Err != nil {
			return nil, object.Err
		}
		if object.LastModified.Before(t) {
			names = append(names, strings.TrimPrefix(object.Key, b.prefix))
		}
	}
	return names, nil
}
