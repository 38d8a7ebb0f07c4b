# Calls into libraries. `rules.py` explains the patterns.
# Each section's key is a regular expression for the path before the name that is called, as in `boto3.client()`.
# The first section that fits and has the name counts.

# Google Cloud Storage's client
(?i)(blob|list_blobs)\(\)$:
  upload_from_filename upload_from_file upload_from_string delete: {writes: <@>}
  compose rewrite: {reads: <0|sources|source>, writes: <@>}
  download_to_filename download_to_file download_as_bytes download_as_string download_as_text exists: {reads: <@>}
  open: {opens: <@>, mode: <mode|0>}
(?i)storage|gcs|gs_|(?<!resource\(\))\.(get_)?bucket\(\)$:
  bucket get_bucket lookup_bucket: {text: "gs://<bucket_name|bucket_or_name|0>"}
  Bucket: {text: "gs://<name|1>"}
  blob get_blob: {text: [<@>/<blob_name|0>, "gs:///<blob_name|0>"]}
  Blob: {text: "gs://<bucket|1>/<name|0>"}
  from_string from_uri: {text: <uri|0>}
  list_blobs: {reads: &listed "gs://<@|bucket_or_name|0>/<prefix|match_glob?>", text: *listed}
  delete_blob: {writes: <@>/<blob_name|0>}
  delete_blobs: {unseen: dagdocs does not list the objects that it deletes together}
  copy_blob: {reads: <blob|0>, writes: <destination_bucket|1>/<new_name|2?>}
  rename_blob: {reads: <blob|0>, writes: <@>/<new_name|1>}
  download_blob_to_file: {reads: <blob_or_uri|0>}
  upload_many_from_filenames: {writes: <bucket|0>/<blob_name_prefix?>}
  download_many_to_path: {reads: <bucket|0>/<blob_name_prefix?>}
  upload_chunks_concurrently: {writes: <blob|1>}
  download_chunks_concurrently: {reads: <blob|0>}

(GCS|GoogleCloudStorage)Hook(\(\))?$:
  download download_as_byte_array provide_file exists get_size get_blob_update_time is_updated_after:
    {reads: "gs://<bucket_name|bucket|0>/<object_name|object|1>", loads: <object_url>}
  upload provide_file_and_upload delete:
    {writes: "gs://<bucket_name|bucket|0>/<object_name|object|1>", saves: <object_url>}
  list list_by_timespan: {reads: "gs://<bucket_name|bucket|0>/<prefix|match_glob?>"}
  copy rewrite:
    reads: gs://<source_bucket|0>/<source_object|1>
    writes: gs://<destination_bucket|2|source_bucket|0>/<destination_object|3|source_object|1>
  compose: {reads: "gs://<bucket_name|0>/<source_objects|1>", writes: "gs://<bucket_name|0>/<destination_object|2>"}
  sync:
    {reads: "gs://<source_bucket|0>/<source_object|2?>", writes: "gs://<destination_bucket|1>/<destination_object|3?>"}

BigQueryHook(\(\))?$:
  insert_job: {like: BigQueryInsertJobOperator}
  create_table create_empty_table update_table run_table_upsert: {like: BigQueryCreateTableOperator}
  create_external_table:
    {reads: "gs://<source_uris|2>", writes: <external_project_dataset_table|0>, database: <project_id>}
  insert_all: {writes: <dataset_id|1>.<table_id|2>, database: <project_id|0>}
  list_rows get_tabledata table_exists: {reads: <dataset_id|0>.<table_id|1>, database: <project_id>}
  delete_table: {writes: <table_id|0>, database: <project_id>}
  run_query: {sql: <sql|0>, writes: <destination_dataset_table|1>}
  run_load: {reads: "gs://<source_uris|1>", writes: <destination_project_dataset_table|0>}
  run_extract: {reads: <source_project_dataset_table|0>, writes: "gs://<destination_cloud_storage_uris|1>"}
  run_copy: {reads: <source_project_dataset_tables|0>, writes: <destination_project_dataset_table|1>}

(?i)bigquery:
  Client: {text: <project|0>}
  dataset: {text: [<project|1>.<dataset_id|0>, <@>.<dataset_id|0>, <dataset_id|0>]}
  DatasetReference: {text: <project|0>.<dataset_id|1>}
  Dataset create_dataset get_dataset: {text: <dataset_ref|dataset|0>}
  table: {text: [<@>.<table_id|0>, "{dataset}.<table_id|0>"]}
  TableReference: {text: <dataset_ref|0>.<table_id|1>}
  Table from_string get_table: {text: <table_ref|table_id|table|0>}
  query query_and_wait: {sql: <query|0>, writes: <job_config.destination|1.destination>, database: <@>}
  create_table update_table:
    writes: <table|0>
    reads: gs://<table.external_data_configuration.source_uris|0.external_data_configuration.source_uris>
    sql: <table.view_query|0.view_query|table.mview_query|0.mview_query>
    database: <@>
  delete_table insert_rows insert_rows_json insert_rows_from_dataframe: {writes: <table|0>, database: <@>}
  list_rows: {reads: <table|0>, database: <@>}
  load_table_from_file load_table_from_dataframe load_table_from_json: {writes: <destination|1>, database: <@>}
  load_table_from_uri: {reads: "gs://<source_uris|0>", writes: <destination|1>, database: <@>}
  copy_table: {reads: <sources|0>, writes: <destination|1>, database: <@>}
  schema_from_json list_tables list_datasets get_job: {}
  extract_table: {reads: <source|0>, writes: "gs://<destination_uris|1>", database: <@>}

S3Hook(\(\))?$:
  load_file load_string load_bytes load_file_obj: {writes: "s3://<bucket_name|2?>/<key|1>"}
  read_key select_key download_file check_for_key head_object check_for_wildcard_key:
    {reads: &key "s3://<bucket_name|1?>/<key|wildcard_key|0>"}
  get_key get_wildcard_key: {reads: *key, text: *key}
  list_keys list_prefixes: {reads: "s3://<bucket_name|0?>/<prefix|1?>"}
  check_for_prefix get_file_metadata: {reads: "s3://<bucket_name?>/<prefix|0>"}
  delete_objects: {writes: "s3://<bucket|0>/<keys|1>"}
  copy_object:
    reads: s3://<source_bucket_name|2?>/<source_bucket_key|0>
    writes: s3://<dest_bucket_name|3?>/<dest_bucket_key|1>
  get_bucket: {text: "s3://<bucket_name|0>"}

# boto3's resources
(Bucket|S3Hook\(\)\.get_bucket)\(\)(\.objects)?$:
  Object: {text: <@>/<key|0>}
  upload_file upload_fileobj put_object: {writes: <@>/<Key|1>}
  delete_objects: {writes: <@>/<Delete.Objects.Key?>}
  download_file download_fileobj: {reads: <@>/<Key|0>}
  filter all: {reads: <@>/<Prefix?>, text: <@>/<Prefix?>}
\.(Object|objects\.(filter|all)|get_(wildcard_)?key)\(\)$:
  put upload_file upload_fileobj delete copy_from: {writes: <@>}
  get download_file download_fileobj: {reads: <@>}
resource\(\)\.Table\(\)$:
  put_item update_item delete_item batch_writer: {writes: <@>}
  get_item query scan: {reads: <@>}
resource\(\)$:
  Bucket: {text: "s3://<name|0>"}
  Object: {text: "s3://<bucket_name|0>/<key|1>"}
  Table: {text: <name|0>}

# The clients of boto3 and MinIO
(?i)(boto|s3).*(client|get_conn)(\(\))?$:
  copy: {reads: "s3://<CopySource.Bucket|0.Bucket>/<CopySource.Key|0.Key>", writes: "s3://<Bucket|1>/<Key|2>"}
(?i)boto|s3|minio|aws:
  get_object head_object fget_object stat_object select_object_content download_file download_fileobj:
    {reads: "s3://<Bucket|bucket_name|0>/<Key|object_name|1>"}
  put_object fput_object delete_object remove_object create_multipart_upload:
    {writes: "s3://<Bucket|bucket_name|0>/<Key|object_name|1>"}
  upload_file upload_fileobj: {writes: "s3://<Bucket|1>/<Key|2>"}
  list_objects list_objects_v2 paginate: {reads: "s3://<Bucket|bucket_name|0>/<Prefix|prefix|1?>"}
  delete_objects remove_objects: {writes: "s3://<Bucket|bucket_name|0>/<Delete.Objects.Key?>"}
  CopySource: {text: "s3://<bucket_name|0>/<object_name|1>"}
  copy_object:
    reads: ["s3://<CopySource.Bucket>/<CopySource.Key>", <source|2>]
    writes: s3://<Bucket|bucket_name|0>/<Key|object_name|1>
  start_query_execution: {sql: <QueryString>, schema: <QueryExecutionContext.Database>}
  execute_statement batch_execute_statement: {sql: <Sql|Sqls|sql>}
  put_item update_item delete_item: {writes: <TableName>}
  get_item scan: {reads: <TableName>}
  generate_presigned_url get_caller_identity get_paginator get_parameter get_secret_value get_waiter publish: {}

WasbHook(\(\))?$:
  load_file load_string: {writes: "wasbs://<container_name|1>/<blob_name|2>"}
  upload delete_file: {writes: "wasbs://<container_name|0>/<blob_name|1>"}
  get_file: {reads: "wasbs://<container_name|1>/<blob_name|2>"}
  read_file download check_for_blob check_for_prefix get_blobs_list:
    {reads: "wasbs://<container_name|0>/<blob_name|prefix|1?>"}
azure\.storage|WasbHook:
  get_container_client: {text: "wasbs://<container|0>"}
  get_blob_client: {text: [<@>/<blob|0>, "wasbs://<container|0>/<blob|1>"]}
  upload_blob delete_blob: {writes: <@>/<name|blob?>}
  download_blob: {reads: <@>/<blob|0?>}

HiveCliHook(\(\))?$:
  run_cli: {sql: <hql|0>, schema: <schema|1>}
  load_df load_file: {writes: <table|1>}

(Http|Slack\w*|SSH)Hook(\(\))?$:
  run send send_text send_dict call get_tunnel: {}

(?i)hook(\(\))?$:
  run get_records get_first get_pandas_df get_df get_df_by_chunks get_pandas_df_by_chunks get_results run_query:
    {sql: <sql|hql|query|0>}
  insert_rows upsert_rows bulk_load bulk_load_custom bulk_insert_rows: {writes: <table|0>}
  bulk_dump: {reads: <table|0>}

trino|presto|databricks\.sql|snowflake\.connector:
  execute executemany execute_string:
    {sql: <operation|command|sql_text|0>, schema: <@.schema>, database: <@.catalog|@.database>}

# The cursors and connections of other drivers
(cursor|connect|get_conn)\(\)$:
  copy prepare execute_async cmd_query run_query: {sql: <statement|command|query|sql|0>}

psycopg:
  connect cursor commit rollback close: {}
  SQL: {text: <obj|string|0>}
  Identifier: {text: [<0>.<1>.<2>, <0>.<1>, <0>]}
  AsIs: {text: <0>}
  as_string: {text: <@>}
  execute_values execute_batch: {sql: <sql|1>}
  copy: {sql: <statement|0>}

sqlalchemy|sqlmodel|create_session\(\)|settings\.Session\(\):
  create_all drop_all: {unseen: dagdocs does not list the tables of SQLAlchemy's metadata}
  text DDL: {text: <text|0>}
  bindparams execution_options columns filter filter_by: {text: <@>}
  Table table: {text: [<schema|metadata.schema|1.schema>.<name|0>, <name|0>]}
  select: {reads: [<0.__tablename__|@>, <1.__tablename__>, <2.__tablename__>]}
  join outerjoin select_from join_from get:
    {reads: [<0.__tablename__>, <1.__tablename__>, <2.__tablename__>]}
  query: {reads: [<0.__tablename__>, <1.__tablename__>, <2.__tablename__>], text: <0.__tablename__>}
  add add_all merge bulk_save_objects bulk_insert_mappings bulk_update_mappings: {writes: <0.__tablename__|0>}
  create drop: {writes: <@>}
  insert update delete: {writes: <0.__tablename__|@>}
  scalar scalars exec exec_driver_sql: {sql: <statement|0>}

awswrangler:
  read_sql_query: {sql: <sql|0>, schema: <database>}
  read_sql_table: {reads: <table|0>, schema: <schema|database>}
  to_sql copy: {writes: <table>, schema: <schema>}
  to_parquet to_csv to_json: {saves: <path|1>, writes: <database>.<table>}
  upload: {saves: <path|1>}
  download list_objects: {loads: <path|0>}

duckdb:
  table: {reads: <table_name|0>}
  create to_table insert_into: {writes: <table_name|0>}

snowpark:
  table: {reads: <name|0>, text: <name|0>}
  delete update merge drop_table: {writes: <@>}
  call: {unseen: it calls a routine that is stored in the database}

(?i)spark:
  table: {reads: <tableName|0>}
  saveAsTable insertInto writeTo toTable createTable: {writes: <name|tableName|table|0>}
\.(read|readStream)(\.|$):
  jdbc: {reads: <table|1>}
  parquet: {loads: [<path|0>, <1>, <2>, <3>]}
  csv json orc text: {loads: <path|0>}
  load: {loads: <path|0|@.path>, reads: <@.dbtable|@.table>, sql: <@.query>}
\.(write|writeStream)(\.|$):
  jdbc: {writes: <table|1>}
  parquet csv json orc text: {saves: <path|0>}
  save: {saves: <path|0|@.path>, writes: <@.dbtable|@.table>}

# File systems
gcsfs:
  open: {opens: "gs://<path|0>", mode: <mode|1>}
  ls glob cat get download exists find: {reads: "gs://<path|rpath|0>"}
  put upload put_file: {writes: "gs://<rpath|1>"}
  pipe rm: {writes: "gs://<path|0>"}
s3fs:
  open: {opens: "s3://<path|0>", mode: <mode|1>}
  ls glob cat get download exists find: {reads: "s3://<path|rpath|0>"}
  put upload put_file: {writes: "s3://<rpath|1>"}
  pipe rm: {writes: "s3://<path|0>"}
(ObjectStorage|UPath|Cloud|GS|S3)(Path)?\(\)(\.joinpath\(\))*$:
  joinpath: {text: [<@>/<0>/<1>, <@>/<0>]}
  copy move rename: {loads: <@>, saves: <dst|path|target|0>}
  open: {opens: <@>, mode: <mode|0>}
  read_text read_bytes iterdir glob: {loads: <@>}
  write_text write_bytes unlink: {saves: <@>}

subprocess|SubprocessHook:
  run call check_call check_output Popen getoutput getstatusoutput run_command: {words: [args, command, "0"]}
^os$:
  system popen: {script: <command|0>}
  execv execve execvp execvpe: {words: [args, "1"]}
  execl execlp spawnl spawnlp spawnv spawnvp posix_spawn posix_spawnp:
    {unseen: it starts a program that dagdocs does not follow}
^asyncio$:
  create_subprocess_shell: {script: <cmd|0>}
  create_subprocess_exec: {words: ["0", "1", "2", "3"]}
^runpy$:
  run_path run_module: {unseen: it runs a script that dagdocs does not follow}
(?i)dbtRunner\(\)$|^dbt\.(cli\.)?main(\.cli)?$:
  invoke cli main handle_and_check: {dbt: <args|0>}
DbtOrchestrator\(\)$:
  run_build: {dbt: [build, <extra_cli_args>]}
(Shell|DbtCore)Operation\(\)$:
  run arun trigger atrigger: {}
prefect_dbt:
  trigger_dbt_cli_command atrigger_dbt_cli_command: {dbt: [<command|0>, <extra_command_args>]}
  run_dbt_build arun_dbt_build: {dbt: [build, <extra_command_args>]}
  run_dbt_model arun_dbt_model: {dbt: [run, <extra_command_args>]}
  run_dbt_seed arun_dbt_seed: {dbt: [seed, <extra_command_args>]}
  run_dbt_snapshot arun_dbt_snapshot: {dbt: [snapshot, <extra_command_args>]}
  run_dbt_test arun_dbt_test: {dbt: [test, <extra_command_args>]}
  run_dbt_source_freshness arun_dbt_source_freshness: {dbt: [freshness, <extra_command_args>]}
prefect:
  ShellOperation shell_run_command DbtCoreOperation: {script: <commands|command|0>}
  fetch_one fetch_many fetch_all execute_many: {sql: <operation|0>}
  bigquery_query snowflake_query snowflake_multiquery: {sql: <query|queries|0>}
  bigquery_load_cloud_storage bigquery_load_file bigquery_insert_stream:
    {loads: <uri>, writes: <dataset|0>.<table|1>, database: <project>}
  s3_download s3_list_objects: {reads: "s3://<bucket|0>/<key|prefix|1?>"}
  s3_upload: {writes: "s3://<bucket|1>/<key?>"}
  S3Bucket GcsBucket: {text: [<bucket_name|bucket>/<bucket_folder>, <bucket_name|bucket>]}

# Prefect's storage blocks. Only the server knows the bucket of one that is loaded.
S3Bucket(\.load)?\(\)$:
  upload_from_path upload_from_file_object upload_from_folder: {writes: "s3://<@?>/<to_path|to_folder|1>"}
  write_path: {writes: "s3://<@?>/<path|0>"}
  read_path download_object_to_path download_object_to_file_object: {reads: "s3://<@?>/<path|from_path|0>"}
GcsBucket(\.load)?\(\)$:
  upload_from_path upload_from_file_object upload_from_folder upload_from_dataframe:
    {writes: "gs://<@?>/<to_path|to_folder|1>"}
  write_path: {writes: "gs://<@?>/<path|0>"}
  read_path download_object_to_path download_object_to_file_object get_directory: {reads: "gs://<@?>/<path|from_path|0>"}
(S3|Gcs)Bucket$:
  load: {text: "{block.<name|0>}"}

# These names mean the same on any object: a cursor, a connection, or a data frame of pandas or Polars.
"":
  execute executemany executescript execute_string copy_expert query sql command query_df fetch fetchrow fetchval:
    {sql: <sql|query|statement|operation|command|sqlQuery|0>}
  callproc callfunc: {unseen: it calls a routine that is stored in the database}
  bulk_copy: {writes: <table_name|0>}
  copy_from: {writes: <table|1>}
  copy_to: {reads: <table|1>}
  read_sql read_sql_query read_database read_database_uri read_gbq:
    {sql: <sql|query|query_or_table|0>, reads: <sql|query_or_table|0>}
  read_sql_table: {reads: <table_name|0>, schema: <schema|2>}
  to_sql to_postgis: {writes: <name|0>, schema: <schema>}
  write_database write_iceberg: {writes: <table_name|target|0>}
  to_gbq: {writes: <destination_table|1|0>, database: <project_id>}
  write_pandas: {writes: <table_name|2>, schema: <schema>, database: <database>}
  save_as_table insert_df: {writes: <table_name|table|0>}
  ? >-
    read_csv read_parquet read_json read_excel read_table read_orc read_feather read_pickle read_ndjson read_delta
    read_file scan_csv scan_parquet scan_ndjson scan_delta scan_iceberg DeltaTable
  : {loads: <filepath_or_buffer|path|path_or_buf|source|table_uri|0>}
  ? >-
    to_csv to_parquet to_json to_excel to_orc to_feather to_pickle write_csv write_parquet write_json write_ndjson
    write_delta sink_csv sink_parquet write_deltalake
  : {saves: <path_or_buf|path|file|target|table_or_uri|0>}
  write_table write_to_dataset write_dataset: {saves: <where|root_path|base_dir|1>}
  open: {opens: <urlpath|uri|path|0>, mode: <mode|1>}
  ObjectStoragePath UPath CloudPath GSPath S3Path: {text: <0>}
