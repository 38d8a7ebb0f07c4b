# Operators, by the name of their class or of a base. `rules.py` explains the patterns.
# A name stands for its `…Async` twin too, and `GCS` also for `GoogleCloudStorage`. Wildcards are tried in order.

# For every operator that has no row of its own, and for one that is given an image and a command.
any: {sql: [<sql>, <hql>, <sql_query>], script: <bash_command>}
container: {image: <image>, words: [cmds, arguments]}

# These touch no table and no object, beyond what their Python code does.
? >-
  EmptyOperator DummyOperator LatestOnlyOperator TriggerDagRunOperator ExternalTaskSensor ExternalTaskMarker
  SubDagOperator TimeSensor TimeDeltaSensor DateTimeSensor DayOfWeekSensor WaitSensor FileSensor HttpSensor
  BranchDateTimeOperator BranchDayOfWeekOperator EmailOperator Slack*Operator DiscordWebhookOperator TelegramOperator
  Opsgenie*Operator SnsPublishOperator HITL*Operator ApprovalOperator *CreateClusterOperator *DeleteClusterOperator
  *CreateBucketOperator BigQueryCreateEmptyDatasetOperator DbtDeps*Operator DbtDebug*Operator
: {}

# Shells and containers
BashOperator BashSensor: {script: <bash_command>}
SSHOperator: {script: <command>}
DockerOperator DockerSwarmOperator: {image: <image>, words: [entrypoint, command]}
"*PodOperator KubernetesJobOperator GKEStartJobOperator": {image: <image>, words: [cmds, arguments]}
AzureContainerInstancesOperator: {image: <image>, words: command}
EcsRunTaskOperator EcsOperator ECSOperator:
  words: overrides.containerOverrides.command
  unseen: the work happens in a container that its task definition names
BatchOperator AwsBatchOperator:
  words: [container_overrides.command, overrides.command]
  unseen: the work happens in a container that its job definition names
SparkSubmitOperator: {words: [application, application_args]}

# dbt: Cosmos, airflow-dbt and airflow-dbt-python
DbtDocsGCS*Operator: {writes: "gs://<bucket_name>/<folder_dir?>"}
DbtDocsS3*Operator: {writes: "s3://<bucket_name>/<folder_dir?>"}
DbtDocsAzureStorage*Operator: {writes: "wasbs://<bucket_name|container_name>/<folder_dir?>"}
DbtDocs*Operator: {}
DbtCloud*: {unseen: the job is defined in dbt Cloud}
DbtRunOperation*: {unseen: it runs a dbt macro}
DbtRun*Operator: {dbt: run}
DbtBuild*Operator: {dbt: build}
DbtSeed*Operator: {dbt: seed}
DbtSnapshot*Operator: {dbt: snapshot}
DbtTest*Operator: {dbt: test}
DbtClone*Operator: {dbt: clone}
DbtSource*Operator: {dbt: freshness}

# SQL
? >-
  SQLExecuteQueryOperator SQLCheckOperator SQLValueCheckOperator BranchSQLOperator SqlSensor PostgresOperator
  MySqlOperator MsSqlOperator OracleOperator SqliteOperator JdbcOperator TrinoOperator VerticaOperator ExasolOperator
  RedshiftSQLOperator RedshiftDataOperator ClickHouseOperator TeradataOperator CloudSQLExecuteQueryOperator
  SparkSqlOperator CheckOperator ValueCheckOperator SQLToGoogleSheetsOperator SqlToSlack*Operator SnowflakeToSlackOperator
: {sql: <sql>}
SQLThresholdCheckOperator: {sql: [<sql>, <min_threshold>, <max_threshold>]}
"*ColumnCheckOperator *TableCheckOperator *IntervalCheckOperator": {reads: <table>}
SQLInsertRowsOperator: {writes: <table_name>, schema: <schema>, sql: [<preoperator>, <postoperator>]}
SQLBulkLoadOperator: {writes: <table>}
GenericTransfer: {sql: [<sql>, <preoperator>], writes: <destination_table>}
OracleToOracleOperator: {sql: <source_sql>, writes: <destination_table>}
SpannerQueryDatabaseInstanceOperator: {sql: <query>}
S3ToMySqlOperator: {reads: "s3://<s3_source_key>", writes: <mysql_table>}
HiveToMySqlOperator PrestoToMySqlOperator TrinoToMySqlOperator VerticaToMySqlOperator:
  sql: [<sql>, <mysql_preoperator>, <mysql_postoperator>]
  writes: <mysql_table>
  source: <hiveserver2_conn_id|presto_conn_id|trino_conn_id|vertica_conn_id>
  target: <mysql_conn_id>

# Hive
HiveOperator: {sql: <hql>, schema: <schema>}
HivePartitionSensor MetastorePartitionSensor: {reads: <table>, schema: <schema>}
S3ToHiveOperator: {reads: <s3_key>, writes: <hive_table>}
MySqlToHiveOperator MsSqlToHiveOperator VerticaToHiveOperator:
  sql: <sql>
  writes: <hive_table>
  source: <mysql_conn_id|mssql_conn_id|vertica_conn_id>
  target: <hive_cli_conn_id>

# Snowflake and Databricks
SnowflakeOperator SnowflakeSqlApiOperator SnowflakeCheckOperator SnowflakeValueCheckOperator:
  {sql: <sql>, schema: <schema>, database: <database>}
CopyFromExternalStageToSnowflakeOperator S3ToSnowflakeOperator:
  writes: <table>
  schema: <schema>
  database: <database>
  unseen: it reads a stage, whose location is stored in the database
DatabricksSqlOperator DatabricksSqlSensor DatabricksSQLStatements*:
  {sql: <sql|statement>, schema: <schema>, database: <catalog>}
DatabricksPartitionSensor: {reads: <table_name>, schema: <schema>, database: <catalog>}
DatabricksCopyIntoOperator: {loads: <file_location>, writes: <table_name>, schema: <schema>, database: <catalog>}

# BigQuery
BigQueryInsertJobOperator:
  sql: <configuration.query.query>
  reads:
    - gs://<configuration.load.sourceUris|configuration.load.source_uris>
    - <configuration.extract.sourceTable>
    - <configuration.copy.sourceTable|configuration.copy.sourceTables>
  writes:
    - <configuration.query.destinationTable|configuration.query.destination_table>
    - <configuration.load.destinationTable|configuration.load.destination_table>
    - gs://<configuration.extract.destinationUris|configuration.extract.destinationUri>
    - <configuration.copy.destinationTable>
  schema: <configuration.query.defaultDataset.datasetId>
  database: <configuration.query.defaultDataset.projectId|project_id>
BigQueryOperator BigQueryExecuteQueryOperator: {sql: <sql|bql>, writes: <destination_dataset_table>}
BigQueryCheckOperator BigQueryValueCheckOperator: {sql: <sql>, database: <project_id>}
BigQueryGetDataOperator BigQueryTable*Sensor BigQueryStreamingBufferEmptySensor:
  {reads: <dataset_id>.<table_id>, database: <table_project_id|project_id>}
BigQueryCreateTableOperator BigQueryCreateEmptyTableOperator BigQueryUpdateTable*Operator BigQueryUpsertTableOperator:
  writes: <table_id|table_resource.tableReference>
  reads: gs://<table_resource.externalDataConfiguration.sourceUris>
  sql: <view.query|materialized_view.query|table_resource.view.query|table_resource.materializedView.query>
  schema: <dataset_id>
  database: <project_id>
BigQueryCreateExternalTableOperator:
  reads: ["gs://<bucket>/<source_objects>", "gs://<table_resource.externalDataConfiguration.sourceUris>"]
  writes: <destination_project_dataset_table|table_resource.tableReference>
BigQueryDeleteTableOperator BigQueryTableDeleteOperator: {writes: <deletion_dataset_table>}
BigQueryToBigQueryOperator: {reads: <source_project_dataset_tables>, writes: <destination_project_dataset_table>}
BigQueryToGCSOperator BigQueryToCloudStorageOperator:
  {reads: <source_project_dataset_table>, writes: "gs://<destination_cloud_storage_uris>", database: <project_id>}
BigQueryToMySqlOperator BigQueryToMsSqlOperator BigQueryToPostgresOperator:
  reads: <source_project_dataset_table|dataset_table>
  writes: <target_table_name|mysql_table|mssql_table>
  source: <gcp_conn_id?>
GCSToBigQueryOperator:
  {reads: "gs://<bucket>/<source_objects>", writes: <destination_project_dataset_table>, database: <project_id>}

# Cloud Storage
GCSToGCSOperator:
  reads: gs://<source_bucket>/<source_object|source_objects?>
  writes:
    - gs://<destination_bucket|source_bucket>/<destination_object|source_object|source_objects?>
    - gs://<source_bucket>/<source_object|source_objects?><move_object>
GCSFileTransformOperator GCSTimeSpanFileTransformOperator:
  reads: gs://<source_bucket>/<source_object|source_prefix>
  writes: gs://<destination_bucket|source_bucket>/<destination_object|destination_prefix|source_object>
GCSSynchronizeBucketsOperator CloudDataTransferServiceGCSToGCSOperator:
  reads: gs://<source_bucket>/<source_object|source_path?>
  writes: gs://<destination_bucket>/<destination_object|destination_path?>
? >-
  GCSObjectExistenceSensor GCSObjectUpdateSensor GCSObjectsWithPrefixExistenceSensor GCSUploadSessionCompleteSensor
  GCSObjectSensor GCSPrefixSensor GCSListObjectsOperator GCSListOperator GCSToLocalFilesystemOperator
  GCSDownloadOperator GCSToGoogleSheetsOperator
: {reads: "gs://<bucket|bucket_name>/<object|object_name|prefix?>"}
GCSToSFTPOperator GCSToGoogleDriveOperator GCSToSambaOperator:
  {reads: "gs://<source_bucket>/<source_object>", writes: "gs://<source_bucket>/<source_object><move_object>"}
GCSDeleteObjectsOperator GCSDeleteOperator GCSDeleteBucketOperator: {writes: "gs://<bucket_name>/<objects|prefix?>"}
LocalFilesystemToGCSOperator FileToGCSOperator: {writes: "gs://<bucket>/<dst>"}
SFTPToGCSOperator GoogleSheetsToGCSOperator GoogleCalendarToGCSOperator:
  {writes: "gs://<destination_bucket>/<destination_path?>"}
S3ToGCSOperator: {reads: "s3://<bucket>/<prefix?>", writes: "gs://<dest_gcs>"}
CloudDataTransferServiceS3ToGCSOperator: {reads: "s3://<s3_bucket>/<s3_path?>", writes: "gs://<gcs_bucket>/<gcs_path?>"}
GCSToS3Operator: {reads: "gs://<gcs_bucket|bucket>/<prefix?>", writes: "s3://<dest_s3_key>"}
AzureBlobStorageToGCSOperator: {reads: "wasbs://<container_name>/<blob_name>", writes: "gs://<bucket_name>/<object_name>"}
CloudSQLExportInstanceOperator:
  sql: <body.exportContext.csvExportOptions.selectQuery>
  reads: <body.exportContext.sqlExportOptions.tables>
  writes: <body.exportContext.uri>
CloudSQLImportInstanceOperator: {reads: <body.importContext.uri>, writes: <body.importContext.csvImportOptions.table>}
? >-
  BaseSQLToGCSOperator CassandraToGCSOperator MSSQLToGCSOperator MsSqlToGCSOperator MySQLToGCSOperator MySqlToGCSOperator
  OracleToGCSOperator PostgresToGCSOperator PrestoToGCSOperator TrinoToGCSOperator FacebookAdsReportToGcsOperator
  GoogleAdsToGcsOperator GoogleDriveToGCSOperator HttpToGCSOperator SalesforceToGcsOperator
: &to_gcs {sql: <sql|cql>, writes: "gs://<bucket|bucket_name>/<object_name|filename|obj>", saves: "gs://<dest_gcs>"}
"*ToGCSOperator *ToGcsOperator": {<<: *to_gcs, unseen: &source dagdocs does not know which data this operator reads}

# S3, Redshift, Athena and DynamoDB
S3KeySensor S3KeySizeSensor S3PrefixSensor S3KeysUnchangedSensor S3ListOperator S3ListPrefixesOperator:
  {reads: "s3://<bucket_name|bucket?>/<bucket_key|prefix?>"}
S3ReadObjectOperator S3ToFTPOperator S3ToSFTPOperator: {reads: "s3://<s3_bucket?>/<s3_key>"}
S3CopyObjectOperator S3CopyPrefixOperator:
  reads: s3://<source_bucket_name?>/<source_bucket_key|source_bucket_prefix>
  writes: s3://<dest_bucket_name?>/<dest_bucket_key|dest_bucket_prefix>
S3CreateObjectOperator: {writes: "s3://<s3_bucket?>/<s3_key>"}
S3DeleteObjectsOperator S3DeleteBucketOperator: {writes: "s3://<bucket|bucket_name>/<keys|prefix?>"}
S3FileTransformOperator: {reads: "s3://<source_s3_key>", writes: "s3://<dest_s3_key>"}
S3ToRedshiftOperator S3ToRedshiftTransfer S3ToSqlOperator:
  {reads: "s3://<s3_bucket?>/<s3_key>", writes: <table>, schema: <schema>}
RedshiftToS3Operator RedshiftToS3Transfer:
  {sql: <select_query>, reads: <table>, schema: <schema>, writes: "s3://<s3_bucket>/<s3_key>"}
S3ToDynamoDBOperator: {reads: "s3://<s3_bucket>/<s3_key>", writes: <dynamodb_table_name>}
DynamoDBToS3Operator: {reads: <dynamodb_table_name>, writes: "s3://<s3_bucket_name>/<s3_key_prefix?>"}
DynamoDBValueSensor: {reads: <table_name>}
HiveToDynamoDBOperator: {sql: <sql>, writes: <table_name>, target: <aws_conn_id?>}
SqlToS3Operator MySQLToS3Operator: {sql: <query>, writes: "s3://<s3_bucket?>/<s3_key>"}
ExasolToS3Operator: {sql: <query_or_table>, reads: <query_or_table>, writes: "s3://<bucket_name?>/<key>"}
MongoToS3Operator: {reads: <mongo_collection>, schema: <mongo_db>, writes: "s3://<s3_bucket>/<s3_key>"}
AzureBlobStorageToS3Operator: {reads: "wasbs://<container_name>/<prefix?>", writes: "s3://<dest_s3_key>"}
? >-
  FTPToS3Operator GoogleApiToS3Operator HttpToS3Operator ImapAttachmentToS3Operator LocalFilesystemToS3Operator
  SalesforceToS3Operator SFTPToS3Operator
: &to_s3 {writes: "s3://<s3_bucket|s3_bucket_name|dest_bucket?>/<s3_key|dest_key>", saves: <s3_destination_key>}
"*ToS3Operator": {<<: *to_s3, sql: <sql>, unseen: *source}
AthenaOperator AWSAthenaOperator: {sql: <query>, schema: <database>}
GlueCatalogPartitionSensor AwsGlueCatalogPartitionSensor: {reads: <table_name>, schema: <database_name>}

# Azure, and Airflow's own object storage
WasbBlobSensor WasbPrefixSensor: {reads: "wasbs://<container_name>/<blob_name|prefix>"}
LocalFilesystemToWasbOperator SFTPToWasbOperator WasbDeleteBlobOperator:
  {writes: "wasbs://<container_name>/<blob_name|blob_prefix?>"}
S3ToAzureBlobStorageOperator:
  {reads: "s3://<s3_bucket>/<s3_key|s3_prefix?>", writes: "wasbs://<container_name>/<blob_name|blob_prefix?>"}
FileTransferOperator: {loads: <src>, saves: <dst>}

# Prefect 1's task library
? >-
  Constant List Tuple Set Dict GetItem GetAttr Merge CompareValue Add Sub Mul Div FloorDiv Pow Mod And Or Not Equal
  NotEqual GreaterThan GreaterThanOrEqual LessThan LessThanOrEqual FilterTask PrefectSecret EnvVarSecret StartFlowRun
  RenameFlowRun SlackTask EmailTask
: {}
ShellTask DbtShellTask: {script: [<helper_script>, <command>]}
PostgresExecute* PostgresFetch MySQLExecute MySQLFetch SqlServerExecute* SqlServerFetch SQLiteQuery: {sql: <query>}
SnowflakeQuery: {sql: <query>, schema: <schema>, database: <database>}
BigQueryTask: {sql: <query>, writes: <dataset_dest>.<table_dest>, database: <project>}
BigQueryLoadGCS BigQueryLoadFile BigQueryStreamingInsert: {loads: <uri>, writes: <dataset_id>.<table>, database: <project>}
S3Download S3List: {reads: "s3://<bucket>/<key|prefix?>"}
S3Upload: {writes: "s3://<bucket>/<key?>"}
GCSDownload GCSBlobExists: {reads: "gs://<bucket|bucket_name>/<blob?>"}
GCSUpload: {writes: "gs://<bucket>/<blob?>"}
