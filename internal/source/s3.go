package source

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/minio/minio-go/v7"

	"github.com/pgpour/pgpour/internal/report"
)

// expandS3 returns the object that location names, else those under it as a
// directory, else those that it matches as a glob.
func expandS3(ctx context.Context, location string) ([]Input, error) {
	bucket, key, err := OpenBucket(ctx, location)
	if err != nil {
		return nil, err
	}
	objects, err := findObjects(ctx, bucket, key)
	if err != nil {
		return nil, failure("s3://"+location, s3Error(err))
	}
	if len(objects) == 0 {
		return nil, noInput("no object matches %q", "s3://"+location)
	}
	slices.SortFunc(objects, func(a, b minio.ObjectInfo) int { return strings.Compare(a.Key, b.Key) })
	inputs := make([]Input, len(objects))
	for i, object := range objects {
		inputs[i] = s3Input(bucket, object)
	}
	return inputs, nil
}

func findObjects(ctx context.Context, bucket Bucket, key string) ([]minio.ObjectInfo, error) {
	if key != "" && !strings.HasSuffix(key, "/") {
		object, err := bucket.Client.StatObject(ctx, bucket.Name, key, minio.StatObjectOptions{})
		if err == nil {
			return []minio.ObjectInfo{object}, nil
		}
		if status := minio.ToErrorResponse(err).StatusCode; status != http.StatusNotFound && status != http.StatusForbidden {
			return nil, err
		}
	}
	prefix, pattern := strings.TrimPrefix(strings.TrimSuffix(key, "/")+"/", "/"), "**"
	if isGlob(key) {
		end := strings.LastIndexByte(key[:strings.IndexAny(key, globCharacters)], '/') + 1
		prefix, pattern = key[:end], strings.TrimSuffix(key[end:], "/")
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, report.Usagef("this is neither an object nor a valid pattern")
	}
	var objects []minio.ObjectInfo
	literal := prefix + pattern[:strings.IndexAny(pattern, globCharacters+`\`)]
	for object := range bucket.Client.ListObjectsIter(ctx, bucket.Name, minio.ListObjectsOptions{Prefix: literal, Recursive: true}) {
		if object.Err != nil {
			return nil, object.Err
		}
		below := strings.TrimPrefix(object.Key, prefix)
		matches := doublestar.MatchUnvalidated(pattern, below) || doublestar.MatchUnvalidated(pattern+"/**", below)
		if matches && !strings.HasSuffix(object.Key, "/") && (!hasClutter(below) || hasClutter(pattern)) {
			objects = append(objects, object)
		}
	}
	return objects, ctx.Err()
}

func s3Input(bucket Bucket, object minio.ObjectInfo) *byteInput {
	key, etag := object.Key, object.ETag
	in := &byteInput{name: "s3://" + bucket.Name + "/" + key}
	in.size.Store(object.Size)
	in.open = func(ctx context.Context) (io.ReadCloser, error) {
		return download(ctx, func(ctx context.Context) (io.ReadCloser, error) {
			body, served, _, err := minio.Core{Client: bucket.Client}.GetObject(ctx, bucket.Name, key, minio.GetObjectOptions{})
			if err != nil {
				return nil, s3Error(err)
			}
			if etag != "" && served.ETag != etag {
				_ = body.Close() // nothing was read
				return nil, errChanged()
			}
			return body, nil
		})
	}
	return in
}

func s3Error(err error) error {
	if minio.ToErrorResponse(err).StatusCode == http.StatusForbidden {
		return &report.Error{Message: err.Error(), Hint: "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", Err: err}
	}
	return withoutURL(err)
}
