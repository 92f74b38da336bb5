package storage

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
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
	client, err := source.NewS3Client()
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
