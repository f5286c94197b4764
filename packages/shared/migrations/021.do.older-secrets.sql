-- The secrets from before previous_secret whose overlap had not ended at the last rotation.
alter table webhook_endpoints add column older_secrets text; -- encrypted JSON: [{secret, until}]
