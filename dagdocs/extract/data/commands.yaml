# Programs, by the name of their file. `rules.py` explains the patterns.
# Besides flags and positions there are `<last>`, the last positional word, `<others>`, those before it,
# `<listed>`, the first split at its commas, `<dotted>`, the first if it names a dataset's table, and `<queries>`, the words and the
# input that are SQL or name an SQL file.

gsutil s3cmd s5cmd azcopy:
  options: -[hoiuaxzjsLD]|--(exclude|include)
  commands: &files
    cp rsync sync copy compose put get: {loads: <others>, saves: <last>}
    mv: {loads: <others>, saves: [<others>, <last>]}
    ls cat stat du: {loads: [<others>, <last>]}
    rm del rb: {saves: [<others>, <last>]}
hdfs hadoop:  # a path without a scheme is on the cluster
  options: -[Dm]|-(bandwidth|log|strategy)
  commands:
    -cp distcp: {loads: &others "hdfs://{namenode}/<others>", saves: &last "hdfs://{namenode}/<last>"}
    -put -copyFromLocal -moveFromLocal -appendToFile: {saves: *last}
    -get -copyToLocal -getmerge: {loads: "hdfs://{namenode}/<others|last>"}
    -mv: {loads: *others, saves: [*others, *last]}
    -ls -cat -test: {loads: [*others, *last]}
    -rm -touchz: {saves: [*others, *last]}
aws gcloud:
  options: >-
    --(exclude|include|acl|profile|region|endpoint-url|storage-class|sse.*|content-.*|cache-control|metadata.*|project|
    bucket|key|impersonate-service-account|billing-project)
  commands:
    <<: *files
    put-object delete-object: {writes: "s3://<--bucket>/<--key>"}
    get-object: {reads: "s3://<--bucket>/<--key>"}
    start-query-execution execute-statement: {sql: <queries>}
    auth config configure: {}

bq:
  options: >-
    --(location|project_id|dataset_id|format|.*_format|field_delimiter|skip_leading_rows|schema.*|max_.*|parameter|label|
    .*_partitioning_.*|clustering_fields|destination_.*|compression|description|expiration|view|quote|encoding|
    null_marker|job_id|source|external_table_definition|table)|-[FnEt]
  commands:
    query: {sql: <queries>, writes: <--destination_table>, schema: <--dataset_id>, database: <--project_id>}
    load: {writes: <0>, loads: <1>, schema: <--dataset_id>, database: <--project_id>}
    extract: {reads: <0>, saves: <1>, schema: <--dataset_id>, database: <--project_id>}
    cp: {reads: <listed>, writes: <1>, schema: <--dataset_id>, database: <--project_id>}
    head: {reads: <0>, database: <--project_id>}
    insert truncate: {writes: <0>, schema: <--dataset_id>, database: <--project_id>}
    mk rm update: {writes: <-t|--table|dotted>, sql: <--view>, database: <--project_id>}
    show ls wait: {}

? >-
  psql mysql mariadb snowsql snow sqlcmd sqlite3 duckdb clickhouse clickhouse-client trino presto hive beeline
  spark-sql impala-shell vsql
: commands:
    "*": {sql: <queries>}
pg_dump:
  commands:
    "*": {reads: <-t|--table>}
pg_restore:
  commands:
    "*": {writes: <-t|--table>}

# These touch no table and no object.
? >-
  : [ [[ ]] } awk basename case cat cd chmod chown cp curl cut date deactivate df diff dirname done du echo esac exit
  export false fi find for grep gunzip gzip head jq ln ls mkdir mktemp mv pip popd printenv printf pushd pwd rm rmdir
  sed set sleep sort tail tar tee test touch tr true uniq unset unzip wait wc wget which whoami zcat zip
: {}
