CREATE TABLE `hooklane_api_keys` (
  `id` varchar(36) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `key_hash` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `key_prefix` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `name` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `scopes` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `tenant` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `created_at` bigint NOT NULL,
  `ordinal` bigint NOT NULL,
  `expires_at` bigint DEFAULT NULL,
  `last_used_at` bigint DEFAULT NULL,
  `revoked_at` bigint DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `hooklane_api_keys_by_key_hash` (`key_hash`),
  KEY `hooklane_api_keys_by_tenant` (`tenant`,`created_at`,`ordinal`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_api_keys (`id`, `key_hash`, `key_prefix`, `name`, `scopes`, `tenant`, `created_at`, `ordinal`, `expires_at`, `last_used_at`, `revoked_at`) VALUES ('01a2f615-a4e1-7ae4-bad9-774554ec300f', '5b7c3a8686514b967af53543c867169517675d72b8eace7324efd8349ae148fb', 'hlk_VgB_UM', 'revoked', '[\"read\"]', '', 1799424943330, 107662847909719, NULL, NULL, 1799424943334);
INSERT INTO hooklane_api_keys (`id`, `key_hash`, `key_prefix`, `name`, `scopes`, `tenant`, `created_at`, `ordinal`, `expires_at`, `last_used_at`, `revoked_at`) VALUES ('01a2f615-a4e9-77ef-9a11-ec5189d29601', 'ec3dec3bf8fec4ed57f029985eb86b9f58a70d8c119e4955a250844b2aaa7148', 'hlk_xeFPPZ', 'reader', '[\"read\"]', 'features', 1799424943339, 107662847958871, NULL, NULL, NULL);
CREATE TABLE `hooklane_attempts` (
  `delivery_id` bigint NOT NULL,
  `started_at` bigint NOT NULL,
  `number` int NOT NULL,
  `latency_ms` int NOT NULL,
  `response_status` int DEFAULT NULL,
  `response_truncated` int NOT NULL,
  `url` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `response_body` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `failure_kind` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `error` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `validation_reason` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `resolved_ip` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `hidden_from` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `request_headers` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `response_headers` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  PRIMARY KEY (`delivery_id`,`number`),
  KEY `hooklane_attempts_by_response_status` ((coalesce(`response_status`,1000)))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_attempts (`delivery_id`, `started_at`, `number`, `latency_ms`, `response_status`, `response_truncated`, `url`, `response_body`, `failure_kind`, `error`, `validation_reason`, `resolved_ip`, `hidden_from`, `request_headers`, `response_headers`) VALUES (1, 1799424943159, 1, 19, 503, 0, 'http://127.0.0.1:46153/', NULL, 'http_error', 'HTTP 503 Service Unavailable', NULL, NULL, NULL, '{\"content-type\":\"application/json\",\"user-agent\":\"Hooklane\",\"accept\":\"*/*\",\"svix-id\":\"01a2f615-a354-7161-89e8-8907b9bf04f9\",\"svix-timestamp\":\"1799424943\",\"svix-signature\":\"v1,0Su67LhA4O39VzE9jKVnxtuIYhyr3nF672CjjONgZpo= v1,MnGjn5Rz6FOn3jCWlT7mOL+MBazYI5YxLsJK71NGAig=\"}', '{\"x-request-id\":\"trace\",\"date\":\"Fri, 08 Jan 2027 16:15:43 GMT\",\"connection\":\"keep-alive\",\"keep-alive\":\"timeout=5\",\"transfer-encoding\":\"chunked\"}');
INSERT INTO hooklane_attempts (`delivery_id`, `started_at`, `number`, `latency_ms`, `response_status`, `response_truncated`, `url`, `response_body`, `failure_kind`, `error`, `validation_reason`, `resolved_ip`, `hidden_from`, `request_headers`, `response_headers`) VALUES (11, 1799424943563, 1, 3, 200, 0, 'http://127.0.0.1:41351/', 'delivered', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane_attempts (`delivery_id`, `started_at`, `number`, `latency_ms`, `response_status`, `response_truncated`, `url`, `response_body`, `failure_kind`, `error`, `validation_reason`, `resolved_ip`, `hidden_from`, `request_headers`, `response_headers`) VALUES (13, 1799424943661, 1, 2, 400, 0, 'http://127.0.0.1:41351/', 'failed', 'http_error', 'HTTP 400 Bad Request', NULL, NULL, NULL, '{\"content-type\":\"application/json\",\"user-agent\":\"Hooklane\",\"accept\":\"*/*\",\"webhook-id\":\"01a2f615-a5f9-7103-83bd-c3212c768912\",\"webhook-timestamp\":\"1799424943\",\"webhook-signature\":\"v1,ex0w8m7z5xv8Q1mBFKDfY8oGTm3OzZQyPqLh+TrKyyA=\",\"x-token\":\"********\"}', '{\"date\":\"Fri, 08 Jan 2027 16:15:43 GMT\",\"connection\":\"keep-alive\",\"keep-alive\":\"timeout=5\",\"transfer-encoding\":\"chunked\"}');
INSERT INTO hooklane_attempts (`delivery_id`, `started_at`, `number`, `latency_ms`, `response_status`, `response_truncated`, `url`, `response_body`, `failure_kind`, `error`, `validation_reason`, `resolved_ip`, `hidden_from`, `request_headers`, `response_headers`) VALUES (15, 1799424943783, 1, 2, 503, 0, 'http://127.0.0.1:41351/', 'retrying', 'http_error', 'HTTP 503 Service Unavailable', NULL, NULL, NULL, '{\"content-type\":\"application/json\",\"user-agent\":\"Hooklane\",\"accept\":\"*/*\",\"webhook-id\":\"01a2f615-a66d-7dc2-a7a9-e88f68540281\",\"webhook-timestamp\":\"1799424943\",\"webhook-signature\":\"v1,DZZCTW+LmA4zjDRGgG4c6IsalRwR2VF80P3djiQSTYU=\",\"x-token\":\"********\"}', '{\"date\":\"Fri, 08 Jan 2027 16:15:43 GMT\",\"connection\":\"keep-alive\",\"keep-alive\":\"timeout=5\",\"transfer-encoding\":\"chunked\"}');
CREATE TABLE `hooklane_audit_entries` (
  `created_at` bigint NOT NULL,
  `ordinal` bigint NOT NULL,
  `tenant` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `action` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `target_id` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `actor` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `via` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `actor_role` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `credential_id` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `details` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `item_count` bigint DEFAULT NULL,
  PRIMARY KEY (`created_at`,`ordinal`),
  KEY `hooklane_audit_entries_by_tenant` (`tenant`,`created_at`,`ordinal`),
  KEY `hooklane_audit_entries_by_actor` (`actor`,`created_at`,`ordinal`),
  KEY `hooklane_audit_entries_by_action` (`action`,`created_at`,`ordinal`),
  KEY `hooklane_audit_entries_by_target` (`target_id`,`created_at`,`ordinal`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424942830, 107662847729496, '', 'event_type.upserted', 'keyed', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424942843, 107662847745880, '', 'event_type.upserted', 'archived', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424942866, 107662847762264, 'features', 'endpoint.created', '01a2f615-a30d-77c8-92b0-b5f642a3ab01', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424942893, 107662847778648, 'features', 'endpoint.secret_rotated', '01a2f615-a30d-77c8-92b0-b5f642a3ab01', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424942902, 107662847795032, 'features', 'endpoint.created', '01a2f615-a334-750b-b1bf-941b7ea60144', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424942912, 107662847811416, 'features', 'endpoint.paused', '01a2f615-a334-750b-b1bf-941b7ea60144', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424942919, 107662847827800, 'features', 'endpoint.created', '01a2f615-a346-7674-9bec-d319e7f3449c', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424942926, 107662847844184, 'features', 'endpoint.created', '01a2f615-a34d-7901-af31-64ca6d67881c', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943240, 107662847860568, 'features', 'event.cancelled', '01a2f615-a36d-7f90-8562-ff53fdd4da7c', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943248, 107662847876952, 'features', 'delivery.cancelled', NULL, 'fixture', 'library', 'operator', NULL, '{}', 1);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943257, 107662847893336, 'features', 'endpoint.paused', '01a2f615-a30d-77c8-92b0-b5f642a3ab01', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943330, 107662847926104, '', 'api_key.created', '01a2f615-a4e1-7ae4-bad9-774554ec300f', 'library', 'library', 'operator', NULL, '{\"name\":\"revoked\",\"scopes\":[\"read\"]}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943334, 107662847942488, '', 'api_key.revoked', '01a2f615-a4e1-7ae4-bad9-774554ec300f', 'library', 'library', 'operator', NULL, '{}', 1);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943339, 107662847975256, 'features', 'api_key.created', '01a2f615-a4e9-77ef-9a11-ec5189d29601', 'library', 'library', 'operator', NULL, '{\"name\":\"reader\",\"scopes\":[\"read\"]}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943341, 107662847991640, 'features', 'token.created', '01a2f615-a4ed-753e-a5ab-ffa5222b373a', 'library', 'library', 'operator', NULL, '{\"actor\":\"user\",\"readOnly\":false,\"expiresAt\":\"2027-01-08T17:15:44.000Z\"}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943447, 107662848008024, 'app_3ObvBBu21qziDPJYLT7fwrpVvZL', 'tenant.upserted', 'app_3ObvBBu21qziDPJYLT7fwrpVvZL', 'operator', 'operator_key', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943457, 107662848024408, 'features', 'tenant.upserted', 'features', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943474, 107662848040792, 'active', 'endpoint.created', '01a2f615-a571-7707-aa85-7e776bd05050', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943479, 107662848057176, 'paused', 'endpoint.created', '01a2f615-a576-7604-976a-86d4c5c7fcbb', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943485, 107662848073560, 'paused', 'endpoint.paused', '01a2f615-a576-7604-976a-86d4c5c7fcbb', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane_audit_entries (`created_at`, `ordinal`, `tenant`, `action`, `target_id`, `actor`, `via`, `actor_role`, `credential_id`, `details`, `item_count`) VALUES (1799424943920, 107662848089944, 'active', 'endpoint.updated', '01a2f615-a571-7707-aa85-7e776bd05050', 'library', 'library', 'operator', NULL, '{\"fields\":[\"metadata\"]}', NULL);
CREATE TABLE `hooklane_clock_watermark` (
  `only_row` int NOT NULL,
  `observed_at` bigint NOT NULL,
  PRIMARY KEY (`only_row`),
  CONSTRAINT `hooklane_clock_watermark_chk_1` CHECK ((`only_row` = 1))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_clock_watermark (`only_row`, `observed_at`) VALUES (1, 1799424943879);
CREATE TABLE `hooklane_deliveries` (
  `id` bigint NOT NULL,
  `event_seq` bigint NOT NULL,
  `endpoint_key` bigint NOT NULL,
  `replay` bigint NOT NULL DEFAULT '0',
  `revision` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `tenant` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `max_attempts` int DEFAULT NULL,
  `terminal_status` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `ended_at` bigint DEFAULT NULL,
  `reason` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `imported_id` varchar(36) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `hooklane_deliveries_by_event` (`event_seq`,`endpoint_key`,`replay`),
  UNIQUE KEY `hooklane_deliveries_by_import` (`imported_id`),
  KEY `hooklane_deliveries_by_time` (`created_at`,`id`),
  KEY `hooklane_deliveries_by_endpoint` (`endpoint_key`,`created_at`,`id`),
  KEY `hooklane_deliveries_by_tenant` (`tenant`,`created_at`,`id`),
  KEY `hooklane_deliveries_by_imported_time` (`imported_id`,`created_at`),
  KEY `hooklane_deliveries_by_ending` (`terminal_status`,`created_at`,`id`),
  KEY `hooklane_deliveries_by_endpoint_ending` (`endpoint_key`,`terminal_status`,`created_at`,`id`),
  KEY `hooklane_deliveries_by_tenant_ending` (`tenant`,`terminal_status`,`created_at`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (1, 8, 1, 0, 2, 1799424943072, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (2, 9, 1, 0, 2, 1799424943072, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (3, 10, 1, 0, 2, 1799424943072, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (4, 11, 1, 0, 2, 1799424943072, 'features', NULL, 'cancelled', 1799424943248, 'The event was cancelled.', NULL);
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (5, 12, 3, 0, 4, 1799424943072, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (6, 13, 3, 0, 4, 1799424943072, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (8, 16, 1, 0, 15, 1799424943299, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (11, 23, 19, 0, 19, 1799424943535, 'active', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (13, 25, 19, 0, 19, 1799424943637, 'active', NULL, 'failed', 1799424943670, NULL, NULL);
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (15, 27, 19, 0, 19, 1799424943756, 'active', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane_deliveries (`id`, `event_seq`, `endpoint_key`, `replay`, `revision`, `created_at`, `tenant`, `max_attempts`, `terminal_status`, `ended_at`, `reason`, `imported_id`) VALUES (17, 29, 20, 0, 21, 1799424943889, 'paused', NULL, NULL, NULL, NULL, NULL);
CREATE TABLE `hooklane_delivery_ids` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=18 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hooklane_delivery_stats` (
  `scope` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `scope_id` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `period_start` bigint NOT NULL,
  `attempts` bigint NOT NULL,
  `accepted_attempts` bigint NOT NULL,
  `delivered` bigint NOT NULL,
  `failed` bigint NOT NULL,
  `latency_sum` bigint NOT NULL,
  `latency_max` bigint NOT NULL,
  `is_pruned` int NOT NULL,
  `updated_at` bigint NOT NULL,
  PRIMARY KEY (`scope`,`scope_id`,`period_start`),
  KEY `hooklane_delivery_stats_by_pruned` (`is_pruned`,`period_start`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_delivery_stats (`scope`, `scope_id`, `period_start`, `attempts`, `accepted_attempts`, `delivered`, `failed`, `latency_sum`, `latency_max`, `is_pruned`, `updated_at`) VALUES ('endpoint', '1', 1799424900000, 1, 0, 0, 0, 19, 19, 0, 1799424943193);
INSERT INTO hooklane_delivery_stats (`scope`, `scope_id`, `period_start`, `attempts`, `accepted_attempts`, `delivered`, `failed`, `latency_sum`, `latency_max`, `is_pruned`, `updated_at`) VALUES ('endpoint', '19', 1799424900000, 3, 1, 1, 1, 7, 3, 0, 1799424943789);
INSERT INTO hooklane_delivery_stats (`scope`, `scope_id`, `period_start`, `attempts`, `accepted_attempts`, `delivered`, `failed`, `latency_sum`, `latency_max`, `is_pruned`, `updated_at`) VALUES ('tenant', 'active', 1799424900000, 3, 1, 1, 1, 7, 3, 0, 1799424943789);
INSERT INTO hooklane_delivery_stats (`scope`, `scope_id`, `period_start`, `attempts`, `accepted_attempts`, `delivered`, `failed`, `latency_sum`, `latency_max`, `is_pruned`, `updated_at`) VALUES ('tenant', 'features', 1799424900000, 1, 0, 0, 0, 19, 19, 0, 1799424943193);
INSERT INTO hooklane_delivery_stats (`scope`, `scope_id`, `period_start`, `attempts`, `accepted_attempts`, `delivered`, `failed`, `latency_sum`, `latency_max`, `is_pruned`, `updated_at`) VALUES ('total', '', 1799424900000, 4, 1, 1, 1, 26, 19, 0, 1799424943789);
CREATE TABLE `hooklane_encryption_key_tag` (
  `only_row` int NOT NULL,
  `tag` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`only_row`),
  CONSTRAINT `hooklane_encryption_key_tag_chk_1` CHECK ((`only_row` = 1))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hooklane_endpoints` (
  `key` bigint NOT NULL,
  `id` varchar(36) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `tenant` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `state` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `revision` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `search_text` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL DEFAULT (_utf8mb4''),
  `search_revision` bigint DEFAULT NULL,
  `unique_key` varchar(300) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  PRIMARY KEY (`key`),
  UNIQUE KEY `hooklane_endpoints_by_id` (`id`),
  KEY `hooklane_endpoints_by_tenant` (`tenant`,`key`),
  KEY `hooklane_endpoints_by_state` (`state`,`key`),
  KEY `hooklane_endpoints_by_unique_key` (`unique_key`,`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_endpoints (`key`, `id`, `tenant`, `state`, `revision`, `created_at`, `search_text`, `search_revision`, `unique_key`) VALUES (1, '01a2f615-a30d-77c8-92b0-b5f642a3ab01', 'features', 'paused', 15, 1799424942866, ' http://127.0.0.1:46153/', 15, 'external:keyed');
INSERT INTO hooklane_endpoints (`key`, `id`, `tenant`, `state`, `revision`, `created_at`, `search_text`, `search_revision`, `unique_key`) VALUES (3, '01a2f615-a334-750b-b1bf-941b7ea60144', 'features', 'paused', 4, 1799424942902, ' http://127.0.0.1:46153/', 4, 'external:batched');
INSERT INTO hooklane_endpoints (`key`, `id`, `tenant`, `state`, `revision`, `created_at`, `search_text`, `search_revision`, `unique_key`) VALUES (5, '01a2f615-a346-7674-9bec-d319e7f3449c', 'features', 'paused', 5, 1799424942919, ' http://127.0.0.1:46153/', 5, 'external:oauth2');
INSERT INTO hooklane_endpoints (`key`, `id`, `tenant`, `state`, `revision`, `created_at`, `search_text`, `search_revision`, `unique_key`) VALUES (6, '01a2f615-a34d-7901-af31-64ca6d67881c', 'features', 'paused', 6, 1799424942926, ' amqp://127.0.0.1:46153?routingkey=orders', 6, 'external:queue');
INSERT INTO hooklane_endpoints (`key`, `id`, `tenant`, `state`, `revision`, `created_at`, `search_text`, `search_revision`, `unique_key`) VALUES (19, '01a2f615-a571-7707-aa85-7e776bd05050', 'active', 'active', 31, 1799424943474, ' http://127.0.0.1:41351/', 31, NULL);
INSERT INTO hooklane_endpoints (`key`, `id`, `tenant`, `state`, `revision`, `created_at`, `search_text`, `search_revision`, `unique_key`) VALUES (20, '01a2f615-a576-7604-976a-86d4c5c7fcbb', 'paused', 'paused', 21, 1799424943479, ' http://127.0.0.1:41351/', 21, NULL);
CREATE TABLE `hooklane_event_seqs` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=33 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hooklane_event_types` (
  `name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `description` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `data_schema` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `example` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `metadata` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `validates` int NOT NULL,
  `archived` int NOT NULL,
  `search_text` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `created_at` bigint NOT NULL,
  `updated_at` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_event_types (`name`, `description`, `data_schema`, `example`, `metadata`, `validates`, `archived`, `search_text`, `created_at`, `updated_at`) VALUES ('archived', NULL, NULL, NULL, NULL, 1, 1, 'archived\n', 1799424942843, 1799424942843);
INSERT INTO hooklane_event_types (`name`, `description`, `data_schema`, `example`, `metadata`, `validates`, `archived`, `search_text`, `created_at`, `updated_at`) VALUES ('keyed', 'é😀', '{\"type\":\"object\",\"required\":[\"n\"]}', '{\"n\":0}', NULL, 1, 0, 'keyed\né😀', 1799424942830, 1799424942830);
CREATE TABLE `hooklane_event_types_version` (
  `only_row` int NOT NULL,
  `version` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`only_row`),
  CONSTRAINT `hooklane_event_types_version_chk_1` CHECK ((`only_row` = 1))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_event_types_version (`only_row`, `version`) VALUES (1, '754a048b-cb3d-492d-bc5a-654485c26962');
CREATE TABLE `hooklane_events` (
  `seq` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `id` varchar(36) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `broadcast` int NOT NULL,
  `via_outbox` int NOT NULL DEFAULT '0',
  `size` int NOT NULL,
  `tenant` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `type` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `expires_at` bigint DEFAULT NULL,
  `purged_at` bigint DEFAULT NULL,
  `idempotency_key` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `correlation_id` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `subject` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `channels` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `endpoint_ids` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `trace` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `body` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `envelope` int DEFAULT NULL,
  `deliver_at` bigint DEFAULT NULL,
  `ordering_key` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `cancelled_at` bigint DEFAULT NULL,
  PRIMARY KEY (`seq`),
  UNIQUE KEY `hooklane_events_by_id` (`id`),
  KEY `hooklane_events_by_time` (`created_at`,`seq`),
  KEY `hooklane_events_by_tenant` (`tenant`,`created_at`,`seq`),
  KEY `hooklane_events_by_type` (`type`,`created_at`,`seq`),
  KEY `hooklane_events_by_tenant_type` (`tenant`,`type`,`created_at`,`seq`),
  KEY `hooklane_events_by_key` (`idempotency_key`,`tenant`,`type`,`broadcast`),
  KEY `hooklane_events_by_correlation` (`correlation_id`),
  KEY `hooklane_events_by_broadcast` (`broadcast`,`created_at`,`seq`),
  KEY `hooklane_events_by_subject` (`subject`,`created_at`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (8, 1799424942943, '01a2f615-a354-7161-89e8-8907b9bf04f9', 0, 1, 70, 'features', 'keyed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{\"type\":\"keyed\",\"timestamp\":\"2027-01-08T16:15:42.932Z\",\"data\":{\"n\":1}}', NULL, NULL, 'key', NULL);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (9, 1799424942949, '01a2f615-a363-724b-860c-338b408241d6', 0, 1, 70, 'features', 'keyed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{\"type\":\"keyed\",\"timestamp\":\"2027-01-08T16:15:42.947Z\",\"data\":{\"n\":2}}', NULL, NULL, 'key', NULL);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (10, 1799424942954, '01a2f615-a369-710e-8f83-9b19e851d4af', 0, 1, 74, 'features', 'scheduled', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{\"type\":\"scheduled\",\"timestamp\":\"2027-01-08T16:15:42.953Z\",\"data\":{\"n\":3}}', NULL, 1799428542953, NULL, NULL);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (11, 1799424942958, '01a2f615-a36d-7f90-8562-ff53fdd4da7c', 0, 1, 74, 'features', 'cancelled', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{\"type\":\"cancelled\",\"timestamp\":\"2027-01-08T16:15:42.957Z\",\"data\":{\"n\":4}}', NULL, 1799428542953, NULL, 1799424943240);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (12, 1799424942962, '01a2f615-a371-7e22-a7fd-161953a24629', 0, 1, 72, 'features', 'batched', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{\"type\":\"batched\",\"timestamp\":\"2027-01-08T16:15:42.961Z\",\"data\":{\"n\":5}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (13, 1799424942965, '01a2f615-a375-7d0a-ad7a-0b8fb9170a24', 0, 1, 72, 'features', 'batched', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{\"type\":\"batched\",\"timestamp\":\"2027-01-08T16:15:42.965Z\",\"data\":{\"n\":6}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (16, 1799424943262, '01a2f615-a49d-7bee-8e8f-2f4c469835f0', 0, 1, 7, 'features', 'bare', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{\"n\":7}', 0, NULL, NULL, NULL);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (23, 1799424943495, '01a2f615-a582-732b-a337-5e0a19208196', 0, 1, 84, 'active', 'delivered', NULL, NULL, 'delivered', NULL, NULL, NULL, NULL, NULL, '{\"type\":\"delivered\",\"timestamp\":\"2027-01-08T16:15:43.490Z\",\"data\":{\"text\":\"é😀\"}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (25, 1799424943609, '01a2f615-a5f9-7103-83bd-c3212c768912', 0, 1, 81, 'active', 'failed', NULL, NULL, 'failed', NULL, NULL, NULL, NULL, NULL, '{\"type\":\"failed\",\"timestamp\":\"2027-01-08T16:15:43.609Z\",\"data\":{\"text\":\"é😀\"}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (27, 1799424943726, '01a2f615-a66d-7dc2-a7a9-e88f68540281', 0, 1, 83, 'active', 'retrying', NULL, NULL, 'retrying', NULL, NULL, NULL, NULL, NULL, '{\"type\":\"retrying\",\"timestamp\":\"2027-01-08T16:15:43.725Z\",\"data\":{\"text\":\"é😀\"}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (29, 1799424943861, '01a2f615-a6f4-7f93-bacd-5ffceea90774', 0, 1, 79, 'paused', 'held', NULL, NULL, 'held', NULL, NULL, NULL, NULL, NULL, '{\"type\":\"held\",\"timestamp\":\"2027-01-08T16:15:43.860Z\",\"data\":{\"text\":\"é😀\"}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane_events (`seq`, `created_at`, `id`, `broadcast`, `via_outbox`, `size`, `tenant`, `type`, `expires_at`, `purged_at`, `idempotency_key`, `correlation_id`, `subject`, `channels`, `endpoint_ids`, `trace`, `body`, `envelope`, `deliver_at`, `ordering_key`, `cancelled_at`) VALUES (32, 1799424943925, '01a2f615-a734-7983-91f5-fd85eac7155e', 0, 1, 83, 'active', 'unrouted', NULL, NULL, 'unrouted', NULL, NULL, NULL, NULL, NULL, '{\"type\":\"unrouted\",\"timestamp\":\"2027-01-08T16:15:43.924Z\",\"data\":{\"text\":\"é😀\"}}', NULL, NULL, NULL, NULL);
CREATE TABLE `hooklane_history_lock` (
  `only_row` int NOT NULL,
  `acquisition_count` bigint NOT NULL,
  PRIMARY KEY (`only_row`),
  CONSTRAINT `hooklane_history_lock_chk_1` CHECK ((`only_row` = 1))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_history_lock (`only_row`, `acquisition_count`) VALUES (1, 0);
CREATE TABLE `hooklane_id_cipher_key` (
  `only_row` int NOT NULL,
  `secret` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`only_row`),
  CONSTRAINT `hooklane_id_cipher_key_chk_1` CHECK ((`only_row` = 1))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_id_cipher_key (`only_row`, `secret`) VALUES (1, 'F8EC164E77AC2E0FDDFC2663687CBA3A');
CREATE TABLE `hooklane_idempotent_requests` (
  `request_hash` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `expires_at` bigint NOT NULL,
  `tenant` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `response` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  PRIMARY KEY (`request_hash`),
  KEY `hooklane_idempotent_requests_by_expiry` (`expires_at`),
  KEY `hooklane_idempotent_requests_by_tenant` (`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_idempotent_requests (`request_hash`, `expires_at`, `tenant`, `response`) VALUES ('3MoD/ey5RHB6ocuVVtTC69Sfe4WSdEepf5opOm4+eOo=', 1799468143451, 'app_3ObvBBu21qziDPJYLT7fwrpVvZL', 'ksHieviQY83nfo+xW3hfbHeBpenfLwldJi55/6l/Ca8XGrwm+iamdt2hX9kGucoMn/CRt0H7oGSnqpgjdmdNBn0W+jYl8T7gZXG+fFXItJa1JbgndX85FV6WWvhE+QImajeOxiTOrVyCJAlou3XErhmUpunZ1kLxR9Uqji2lEU/0pErtNbLajBm6XrDww9rQDkWrFY8gUrARuqZumGbwponJWRS7Z75pyycrnyfGU0kzNeTkP2SRlm6k0bKUQjVgiVEryx6NoI9QzMt5i16kuZ125k9XC6K/lWoflMzQ+h5TbS8X3ba1bUkIBw==');
CREATE TABLE `hooklane_imported_endpoints` (
  `endpoint_key` bigint NOT NULL,
  `revision` bigint NOT NULL,
  `fingerprint` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`endpoint_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hooklane_lanes` (
  `endpoint_key` bigint NOT NULL,
  `tenant` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `owner` bigint DEFAULT NULL,
  `fence` bigint NOT NULL DEFAULT '0',
  `version` bigint NOT NULL DEFAULT '0',
  `queue_generation` bigint NOT NULL DEFAULT '0',
  `due_at` bigint DEFAULT NULL,
  `blocked_until` bigint NOT NULL DEFAULT '0',
  `low_watermark_id` bigint NOT NULL DEFAULT '0',
  `blocked_reason` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `next_request_at` bigint NOT NULL DEFAULT '0',
  `restarts` int NOT NULL DEFAULT '0',
  `failures` int NOT NULL DEFAULT '0',
  `opened_at` bigint DEFAULT NULL,
  `probe_at` bigint DEFAULT NULL,
  `probes` int NOT NULL DEFAULT '0',
  `failing_since` bigint DEFAULT NULL,
  `retry_after_until` bigint NOT NULL DEFAULT '0',
  `failed_deliveries` int NOT NULL DEFAULT '0',
  PRIMARY KEY (`endpoint_key`),
  KEY `hooklane_lanes_by_due` (`due_at`),
  KEY `hooklane_lanes_by_owner` (`owner`),
  KEY `hooklane_lanes_failing` (`failures`,`endpoint_key`),
  KEY `hooklane_lanes_by_failing_since` (`failing_since`,`endpoint_key`),
  KEY `hooklane_lanes_by_tenant_due` (`tenant`,`due_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_lanes (`endpoint_key`, `tenant`, `owner`, `fence`, `version`, `queue_generation`, `due_at`, `blocked_until`, `low_watermark_id`, `blocked_reason`, `next_request_at`, `restarts`, `failures`, `opened_at`, `probe_at`, `probes`, `failing_since`, `retry_after_until`, `failed_deliveries`) VALUES (1, 'features', NULL, 2, 3, 1, NULL, 9007199254740991, 0, NULL, 0, 0, 1, NULL, NULL, 0, 1799424943180, 0, 1);
INSERT INTO hooklane_lanes (`endpoint_key`, `tenant`, `owner`, `fence`, `version`, `queue_generation`, `due_at`, `blocked_until`, `low_watermark_id`, `blocked_reason`, `next_request_at`, `restarts`, `failures`, `opened_at`, `probe_at`, `probes`, `failing_since`, `retry_after_until`, `failed_deliveries`) VALUES (3, 'features', NULL, 1, 1, 0, NULL, 9007199254740991, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, 0, 0);
INSERT INTO hooklane_lanes (`endpoint_key`, `tenant`, `owner`, `fence`, `version`, `queue_generation`, `due_at`, `blocked_until`, `low_watermark_id`, `blocked_reason`, `next_request_at`, `restarts`, `failures`, `opened_at`, `probe_at`, `probes`, `failing_since`, `retry_after_until`, `failed_deliveries`) VALUES (5, 'features', NULL, 0, 0, 0, NULL, 0, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, 0, 0);
INSERT INTO hooklane_lanes (`endpoint_key`, `tenant`, `owner`, `fence`, `version`, `queue_generation`, `due_at`, `blocked_until`, `low_watermark_id`, `blocked_reason`, `next_request_at`, `restarts`, `failures`, `opened_at`, `probe_at`, `probes`, `failing_since`, `retry_after_until`, `failed_deliveries`) VALUES (6, 'features', NULL, 0, 0, 0, NULL, 0, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, 0, 0);
INSERT INTO hooklane_lanes (`endpoint_key`, `tenant`, `owner`, `fence`, `version`, `queue_generation`, `due_at`, `blocked_until`, `low_watermark_id`, `blocked_reason`, `next_request_at`, `restarts`, `failures`, `opened_at`, `probe_at`, `probes`, `failing_since`, `retry_after_until`, `failed_deliveries`) VALUES (19, 'active', NULL, 3, 3, 0, 1799424974550, 0, 15, NULL, 0, 0, 1, NULL, NULL, 0, 1799424943663, 0, 1);
INSERT INTO hooklane_lanes (`endpoint_key`, `tenant`, `owner`, `fence`, `version`, `queue_generation`, `due_at`, `blocked_until`, `low_watermark_id`, `blocked_reason`, `next_request_at`, `restarts`, `failures`, `opened_at`, `probe_at`, `probes`, `failing_since`, `retry_after_until`, `failed_deliveries`) VALUES (20, 'paused', NULL, 1, 2, 0, 9007199254740991, 9007199254740991, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, 0, 0);
CREATE TABLE `hooklane_leaders` (
  `role` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `worker_id` bigint NOT NULL,
  PRIMARY KEY (`role`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hooklane_migrations` (
  `version` int NOT NULL,
  `applied_at` bigint NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_migrations (`version`, `applied_at`) VALUES (2, 1799424942720);
CREATE TABLE `hooklane_outbox` (
  `seq` bigint NOT NULL,
  `endpoint_key` bigint DEFAULT NULL,
  `stream` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL DEFAULT ((_utf8mb4'' collate utf8mb4_0900_bin)),
  `routed_until_key` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`seq`,`stream`),
  KEY `hooklane_outbox_by_stream` (`stream`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_outbox (`seq`, `endpoint_key`, `stream`, `routed_until_key`) VALUES (31, 19, '', 0);
INSERT INTO hooklane_outbox (`seq`, `endpoint_key`, `stream`, `routed_until_key`) VALUES (32, NULL, 'active', 0);
CREATE TABLE `hooklane_queue` (
  `id` bigint NOT NULL,
  `endpoint_key` bigint NOT NULL,
  `event_seq` bigint NOT NULL,
  `revision` bigint NOT NULL,
  `due_at` bigint NOT NULL DEFAULT '0',
  `attempts` int NOT NULL DEFAULT '0',
  `counted_attempts` int NOT NULL DEFAULT '0',
  `max_attempts` int DEFAULT NULL,
  `planned_at` bigint DEFAULT NULL,
  `expires_at` bigint DEFAULT NULL,
  `kind` int NOT NULL DEFAULT '0',
  `enqueued_at` bigint NOT NULL DEFAULT '0',
  `deliver_at` bigint DEFAULT NULL,
  `ordering_key` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `hooklane_queue_by_expiry` (`expires_at`),
  KEY `hooklane_queue_by_lane` (`endpoint_key`,`kind`,`due_at`,`id`),
  KEY `hooklane_queue_by_ordering_key` (`endpoint_key`,`ordering_key`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_queue (`id`, `endpoint_key`, `event_seq`, `revision`, `due_at`, `attempts`, `counted_attempts`, `max_attempts`, `planned_at`, `expires_at`, `kind`, `enqueued_at`, `deliver_at`, `ordering_key`) VALUES (1, 1, 8, 2, 1799424971567, 1, 1, NULL, NULL, NULL, 2, 1799424943072, NULL, 'key');
INSERT INTO hooklane_queue (`id`, `endpoint_key`, `event_seq`, `revision`, `due_at`, `attempts`, `counted_attempts`, `max_attempts`, `planned_at`, `expires_at`, `kind`, `enqueued_at`, `deliver_at`, `ordering_key`) VALUES (2, 1, 9, 2, 0, 0, 0, NULL, NULL, NULL, 3, 1799424943072, NULL, 'key');
INSERT INTO hooklane_queue (`id`, `endpoint_key`, `event_seq`, `revision`, `due_at`, `attempts`, `counted_attempts`, `max_attempts`, `planned_at`, `expires_at`, `kind`, `enqueued_at`, `deliver_at`, `ordering_key`) VALUES (3, 1, 10, 2, 1799428542953, 0, 0, NULL, NULL, NULL, 4, 1799424943072, 1799428542953, NULL);
INSERT INTO hooklane_queue (`id`, `endpoint_key`, `event_seq`, `revision`, `due_at`, `attempts`, `counted_attempts`, `max_attempts`, `planned_at`, `expires_at`, `kind`, `enqueued_at`, `deliver_at`, `ordering_key`) VALUES (5, 3, 12, 4, 0, 0, 0, NULL, NULL, NULL, 0, 1799424943072, NULL, NULL);
INSERT INTO hooklane_queue (`id`, `endpoint_key`, `event_seq`, `revision`, `due_at`, `attempts`, `counted_attempts`, `max_attempts`, `planned_at`, `expires_at`, `kind`, `enqueued_at`, `deliver_at`, `ordering_key`) VALUES (6, 3, 13, 4, 0, 0, 0, NULL, NULL, NULL, 0, 1799424943072, NULL, NULL);
INSERT INTO hooklane_queue (`id`, `endpoint_key`, `event_seq`, `revision`, `due_at`, `attempts`, `counted_attempts`, `max_attempts`, `planned_at`, `expires_at`, `kind`, `enqueued_at`, `deliver_at`, `ordering_key`) VALUES (8, 1, 16, 15, 0, 0, 0, NULL, NULL, NULL, 0, 1799424943299, NULL, NULL);
INSERT INTO hooklane_queue (`id`, `endpoint_key`, `event_seq`, `revision`, `due_at`, `attempts`, `counted_attempts`, `max_attempts`, `planned_at`, `expires_at`, `kind`, `enqueued_at`, `deliver_at`, `ordering_key`) VALUES (15, 19, 27, 19, 1799424974550, 1, 1, NULL, NULL, NULL, 2, 1799424943756, NULL, NULL);
INSERT INTO hooklane_queue (`id`, `endpoint_key`, `event_seq`, `revision`, `due_at`, `attempts`, `counted_attempts`, `max_attempts`, `planned_at`, `expires_at`, `kind`, `enqueued_at`, `deliver_at`, `ordering_key`) VALUES (17, 20, 29, 21, 0, 0, 0, NULL, NULL, NULL, 0, 1799424943889, NULL, NULL);
CREATE TABLE `hooklane_retention_checkpoints` (
  `name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `scanned_until` bigint NOT NULL DEFAULT '0',
  `completed_until` bigint NOT NULL DEFAULT '0',
  `revisit_at` bigint NOT NULL DEFAULT '0',
  `rewinds` bigint NOT NULL DEFAULT '0',
  `full_scan_at` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_retention_checkpoints (`name`, `scanned_until`, `completed_until`, `revisit_at`, `rewinds`, `full_scan_at`) VALUES ('attemptResponses', 0, 0, 0, 0, 0);
INSERT INTO hooklane_retention_checkpoints (`name`, `scanned_until`, `completed_until`, `revisit_at`, `rewinds`, `full_scan_at`) VALUES ('bodies', 0, 0, 0, 0, 0);
INSERT INTO hooklane_retention_checkpoints (`name`, `scanned_until`, `completed_until`, `revisit_at`, `rewinds`, `full_scan_at`) VALUES ('deliveryResponses', 0, 0, 0, 0, 0);
INSERT INTO hooklane_retention_checkpoints (`name`, `scanned_until`, `completed_until`, `revisit_at`, `rewinds`, `full_scan_at`) VALUES ('history', 0, 0, 0, 0, 0);
INSERT INTO hooklane_retention_checkpoints (`name`, `scanned_until`, `completed_until`, `revisit_at`, `rewinds`, `full_scan_at`) VALUES ('revisions', 0, 0, 0, 0, 0);
CREATE TABLE `hooklane_revisions` (
  `seq` bigint NOT NULL,
  `endpoint_key` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `state` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `subscription` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `settings` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`seq`),
  KEY `hooklane_revisions_by_endpoint` (`endpoint_key`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (1, 1, 1799424942866, 'active', '{\"types\":[\"keyed\",\"scheduled\",\"cancelled\",\"bare\"],\"channels\":[],\"match\":{\"n\":{\"$lt\":{\"$number\":\"9007199254740993\"}}}}', '{\"url\":\"http://127.0.0.1:46153/\",\"shownUrl\":\"http://127.0.0.1:46153/\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:+56XfsBIXMZxI5p/A0/RLj3UE3ErH54Zi1vrvl/Ozp6c5TD3GZeb/WXYv/fmyrq+eyrXPLIV1JMEXnC1lwyfJu8Vdwx64jH63e0IFSF4\",\"until\":null}],\"login\":null,\"headers\":{},\"clientCertificate\":null},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":[\"svix\"],\"filter\":null,\"transform\":null,\"retry\":null,\"timeout\":null,\"successStatuses\":[302],\"concurrency\":null,\"rateLimit\":null,\"ordered\":\"key\",\"batch\":null,\"requireVerification\":false,\"verified\":false,\"externalId\":\"keyed\",\"description\":null,\"metadata\":null,\"stateCause\":null,\"stateReason\":null,\"stateChangedAt\":null}');
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (2, 1, 1799424942893, 'active', '{\"types\":[\"keyed\",\"scheduled\",\"cancelled\",\"bare\"],\"channels\":[],\"match\":{\"n\":{\"$lt\":{\"$number\":\"9007199254740993\"}}}}', '{\"url\":\"http://127.0.0.1:46153/\",\"shownUrl\":\"http://127.0.0.1:46153/\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:X76/MU/rUKAC5njrL26BE9tX4kkHrroUNxIZlJWgTXGemPFu284nLme3qJzmuAoYToSGYVxHvVaQObTy4nEcm7kmZhLDdnw5U1voUz3f\",\"until\":null},{\"sealed\":\"key-a2ab33434186:+56XfsBIXMZxI5p/A0/RLj3UE3ErH54Zi1vrvl/Ozp6c5TD3GZeb/WXYv/fmyrq+eyrXPLIV1JMEXnC1lwyfJu8Vdwx64jH63e0IFSF4\",\"until\":1799511342887}],\"login\":null,\"headers\":{},\"clientCertificate\":null},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":[\"svix\"],\"filter\":null,\"transform\":null,\"retry\":null,\"timeout\":null,\"successStatuses\":[302],\"concurrency\":null,\"rateLimit\":null,\"ordered\":\"key\",\"batch\":null,\"requireVerification\":false,\"verified\":false,\"externalId\":\"keyed\",\"description\":null,\"metadata\":null,\"stateCause\":null,\"stateReason\":null,\"stateChangedAt\":null}');
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (3, 3, 1799424942902, 'active', '{\"types\":[\"batched\"],\"channels\":[],\"match\":null}', '{\"url\":\"http://127.0.0.1:46153/\",\"shownUrl\":\"http://127.0.0.1:46153/\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:sTjVe2uWWtaaPIrRGJ/eYNbt9aKAOe0UXRq/bsWirXyfTrOk6vDF1vVRrFhY0RbFX0iRGXM+OCK9/7S3GZjkJuiAIBsBghRVNV02p6fJ\",\"until\":null}],\"login\":null,\"headers\":{},\"clientCertificate\":null},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":null,\"filter\":null,\"transform\":null,\"retry\":null,\"timeout\":null,\"successStatuses\":[],\"concurrency\":null,\"rateLimit\":null,\"ordered\":false,\"batch\":{\"maxEvents\":2,\"maxWait\":0},\"requireVerification\":false,\"verified\":false,\"externalId\":\"batched\",\"description\":null,\"metadata\":null,\"stateCause\":null,\"stateReason\":null,\"stateChangedAt\":null}');
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (4, 3, 1799424942912, 'paused', '{\"types\":[\"batched\"],\"channels\":[],\"match\":null}', '{\"url\":\"http://127.0.0.1:46153/\",\"shownUrl\":\"http://127.0.0.1:46153/\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:sTjVe2uWWtaaPIrRGJ/eYNbt9aKAOe0UXRq/bsWirXyfTrOk6vDF1vVRrFhY0RbFX0iRGXM+OCK9/7S3GZjkJuiAIBsBghRVNV02p6fJ\",\"until\":null}],\"login\":null,\"headers\":{},\"clientCertificate\":null},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":null,\"filter\":null,\"transform\":null,\"retry\":null,\"timeout\":null,\"successStatuses\":[],\"concurrency\":null,\"rateLimit\":null,\"ordered\":false,\"batch\":{\"maxEvents\":2,\"maxWait\":0},\"requireVerification\":false,\"verified\":false,\"externalId\":\"batched\",\"description\":null,\"metadata\":null,\"stateCause\":\"manual\",\"stateReason\":null,\"stateChangedAt\":1799424942909,\"lastDisabledAt\":null}');
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (5, 5, 1799424942919, 'paused', '{\"types\":[],\"channels\":[],\"match\":null}', '{\"url\":\"http://127.0.0.1:46153/\",\"shownUrl\":\"http://127.0.0.1:46153/\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:e5VWCcOTswlwE3hLYDHpa6iYRTYAwojAFmjYE5svZLkJOvZw1Bx1GEZ9gOvIzsLd5b99WnYlEmZ5vl4BA1coB4Mbve9H56reqNlPJzbq\",\"until\":null}],\"login\":null,\"headers\":{},\"clientCertificate\":null,\"clientSecret\":\"key-a2ab33434186:nz9fwJeRaqK0QEmAFwG1/X1sUPpy1jWkzOsqIXdaQfE2+29HIKK1xGo=\"},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":null,\"filter\":null,\"transform\":null,\"retry\":null,\"timeout\":null,\"successStatuses\":[],\"concurrency\":null,\"rateLimit\":null,\"ordered\":false,\"batch\":null,\"requireVerification\":false,\"verified\":false,\"externalId\":\"oauth2\",\"description\":null,\"metadata\":null,\"stateCause\":\"manual\",\"stateReason\":null,\"stateChangedAt\":1799424942918,\"oauth2\":{\"tokenUrl\":\"http://127.0.0.1:46153/\",\"clientId\":\"client\",\"scopes\":[\"write\"],\"audience\":null,\"authMethod\":\"client_secret_basic\"},\"lastDisabledAt\":null}');
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (6, 6, 1799424942926, 'paused', '{\"types\":[],\"channels\":[],\"match\":null}', '{\"url\":\"amqp://127.0.0.1:46153?routingKey=orders\",\"shownUrl\":\"amqp://127.0.0.1:46153?routingKey=orders\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:IyFLqQE0c5dVRppV2ZqSj3K9S6Pm8F0ojB7eMEXgqY4Hokhufl223+l/d0KENKXpFkGikHXWeH2OXTQ1a+NQDzinfKBZG/oSqs3M5pxN\",\"until\":null}],\"login\":null,\"headers\":{},\"clientCertificate\":null,\"destination\":{\"password\":\"key-a2ab33434186:Wcuz1lcJ9K/50p03GpwBY59ot89lheaR9Ck/lvpilwGSTmq3\"}},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":null,\"filter\":null,\"transform\":null,\"retry\":null,\"timeout\":null,\"successStatuses\":[],\"concurrency\":null,\"rateLimit\":null,\"ordered\":false,\"batch\":null,\"requireVerification\":false,\"verified\":false,\"externalId\":\"queue\",\"description\":null,\"metadata\":null,\"stateCause\":\"manual\",\"stateReason\":null,\"stateChangedAt\":1799424942925,\"destination\":{\"type\":\"rabbitmq\",\"server\":\"http://127.0.0.1:46153\",\"values\":{\"url\":\"amqp://127.0.0.1:46153\",\"username\":\"user\",\"routingKey\":\"orders\"}},\"lastDisabledAt\":null}');
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (15, 1, 1799424943257, 'paused', '{\"types\":[\"keyed\",\"scheduled\",\"cancelled\",\"bare\"],\"channels\":[],\"match\":{\"n\":{\"$lt\":{\"$number\":\"9007199254740993\"}}}}', '{\"url\":\"http://127.0.0.1:46153/\",\"shownUrl\":\"http://127.0.0.1:46153/\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:X76/MU/rUKAC5njrL26BE9tX4kkHrroUNxIZlJWgTXGemPFu284nLme3qJzmuAoYToSGYVxHvVaQObTy4nEcm7kmZhLDdnw5U1voUz3f\",\"until\":null},{\"sealed\":\"key-a2ab33434186:+56XfsBIXMZxI5p/A0/RLj3UE3ErH54Zi1vrvl/Ozp6c5TD3GZeb/WXYv/fmyrq+eyrXPLIV1JMEXnC1lwyfJu8Vdwx64jH63e0IFSF4\",\"until\":1799511342887}],\"login\":null,\"headers\":{},\"clientCertificate\":null},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":[\"svix\"],\"filter\":null,\"transform\":null,\"retry\":null,\"timeout\":null,\"successStatuses\":[302],\"concurrency\":null,\"rateLimit\":null,\"ordered\":\"key\",\"batch\":null,\"requireVerification\":false,\"verified\":false,\"externalId\":\"keyed\",\"description\":null,\"metadata\":null,\"stateCause\":\"manual\",\"stateReason\":null,\"stateChangedAt\":1799424943254,\"lastDisabledAt\":null}');
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (19, 19, 1799424943474, 'active', '{\"types\":[\"*\"],\"channels\":[],\"match\":null}', '{\"url\":\"http://127.0.0.1:41351/\",\"shownUrl\":\"http://127.0.0.1:41351/\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:31hOzdQ/xPbaFsmPAyF+qvuMRnikpYNztSC4emU/9pvkhFTnhI5bbHa++Wuz84ZbomS6tOesbbtZbdYBW3EwBTdqc+eJ/4SpiJQriDwT\",\"until\":null}],\"login\":null,\"headers\":{\"x-token\":\"key-a2ab33434186:cGb7bgsjQyyQe3cr+n7aH7Y1c5Fz2mUkIaRgz92Luw==\"},\"clientCertificate\":null},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":null,\"filter\":null,\"transform\":\"wrap\",\"retry\":null,\"timeout\":null,\"successStatuses\":[],\"concurrency\":null,\"rateLimit\":null,\"ordered\":false,\"batch\":null,\"requireVerification\":false,\"verified\":false,\"externalId\":null,\"description\":null,\"metadata\":null,\"stateCause\":null,\"stateReason\":null,\"stateChangedAt\":null}');
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (20, 20, 1799424943479, 'active', '{\"types\":[\"*\"],\"channels\":[],\"match\":null}', '{\"url\":\"http://127.0.0.1:41351/\",\"shownUrl\":\"http://127.0.0.1:41351/\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:KnLkWEv/ZuWLvM8SZhC2kEpTXOhqGNkQ0TKvFnPGV1cTsRqGMERFVGp27EiL3QiDmptCZIFUleBK6HW7HBXBxXBYj9d9HFqxCE+iW263\",\"until\":null}],\"login\":null,\"headers\":{\"x-token\":\"key-a2ab33434186:UM+V2xopaH2cmTOVpq8iFlMRtACvVhRysvN1chb9bA==\"},\"clientCertificate\":null},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":null,\"filter\":null,\"transform\":null,\"retry\":null,\"timeout\":null,\"successStatuses\":[],\"concurrency\":null,\"rateLimit\":null,\"ordered\":false,\"batch\":null,\"requireVerification\":false,\"verified\":false,\"externalId\":null,\"description\":null,\"metadata\":null,\"stateCause\":null,\"stateReason\":null,\"stateChangedAt\":null}');
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (21, 20, 1799424943485, 'paused', '{\"types\":[\"*\"],\"channels\":[],\"match\":null}', '{\"url\":\"http://127.0.0.1:41351/\",\"shownUrl\":\"http://127.0.0.1:41351/\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:KnLkWEv/ZuWLvM8SZhC2kEpTXOhqGNkQ0TKvFnPGV1cTsRqGMERFVGp27EiL3QiDmptCZIFUleBK6HW7HBXBxXBYj9d9HFqxCE+iW263\",\"until\":null}],\"login\":null,\"headers\":{\"x-token\":\"key-a2ab33434186:UM+V2xopaH2cmTOVpq8iFlMRtACvVhRysvN1chb9bA==\"},\"clientCertificate\":null},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":null,\"filter\":null,\"transform\":null,\"retry\":null,\"timeout\":null,\"successStatuses\":[],\"concurrency\":null,\"rateLimit\":null,\"ordered\":false,\"batch\":null,\"requireVerification\":false,\"verified\":false,\"externalId\":null,\"description\":null,\"metadata\":null,\"stateCause\":\"manual\",\"stateReason\":null,\"stateChangedAt\":1799424943482,\"lastDisabledAt\":null}');
INSERT INTO hooklane_revisions (`seq`, `endpoint_key`, `created_at`, `state`, `subscription`, `settings`) VALUES (31, 19, 1799424943920, 'active', '{\"types\":[\"*\"],\"channels\":[],\"match\":null}', '{\"url\":\"http://127.0.0.1:41351/\",\"shownUrl\":\"http://127.0.0.1:41351/\",\"credentials\":{\"secrets\":[{\"sealed\":\"key-a2ab33434186:31hOzdQ/xPbaFsmPAyF+qvuMRnikpYNztSC4emU/9pvkhFTnhI5bbHa++Wuz84ZbomS6tOesbbtZbdYBW3EwBTdqc+eJ/4SpiJQriDwT\",\"until\":null}],\"login\":null,\"headers\":{\"x-token\":\"key-a2ab33434186:cGb7bgsjQyyQe3cr+n7aH7Y1c5Fz2mUkIaRgz92Luw==\"},\"clientCertificate\":null},\"revocations\":0,\"restarts\":0,\"signing\":\"v1\",\"headerPrefixes\":null,\"filter\":null,\"transform\":\"wrap\",\"retry\":null,\"timeout\":null,\"successStatuses\":[],\"concurrency\":null,\"rateLimit\":null,\"ordered\":false,\"batch\":null,\"requireVerification\":false,\"verified\":false,\"externalId\":null,\"description\":null,\"metadata\":{\"failedDeliveryId\":\"848d7057-b3ff-4f21-baca-bcd9d3311c39\"},\"stateCause\":null,\"stateReason\":null,\"stateChangedAt\":null,\"version\":2}');
CREATE TABLE `hooklane_revocation_tag` (
  `only_row` int NOT NULL,
  `tag` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`only_row`),
  CONSTRAINT `hooklane_revocation_tag_chk_1` CHECK ((`only_row` = 1))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_revocation_tag (`only_row`, `tag`) VALUES (1, '2ef43c5c-c582-46be-9ecc-43d2ca5698f7');
CREATE TABLE `hooklane_shard_layout` (
  `only_row` int NOT NULL,
  `shard_count` int NOT NULL,
  PRIMARY KEY (`only_row`),
  CONSTRAINT `hooklane_shard_layout_chk_1` CHECK ((`only_row` = 1))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_shard_layout (`only_row`, `shard_count`) VALUES (1, 1);
CREATE TABLE `hooklane_tenant_deletions` (
  `tenant` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `started_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hooklane_tenant_shards` (
  `tenant` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `shard_index` int NOT NULL,
  PRIMARY KEY (`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
CREATE TABLE `hooklane_tenants` (
  `id` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `name` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `external_id` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `metadata` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  `search_text` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `created_at` bigint NOT NULL,
  `updated_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  KEY `hooklane_tenants_by_external_id` (`external_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_tenants (`id`, `name`, `external_id`, `metadata`, `search_text`, `created_at`, `updated_at`) VALUES ('app_3ObvBBu21qziDPJYLT7fwrpVvZL', 'Svix', NULL, NULL, 'app_3obvbbu21qzidpjylt7fwrpvvzl\nsvix\n', 1799424943447, 1799424943447);
INSERT INTO hooklane_tenants (`id`, `name`, `external_id`, `metadata`, `search_text`, `created_at`, `updated_at`) VALUES ('features', 'é😀', 'customer', '{\"apiKey\":\"hlk_xeFPPZDrIDpFC15n_Zq_4_4tZvKKdllLqaC9oItDqlQ\",\"revokedApiKey\":\"hlk_VgB_UMoGO_SXJgJUkNaj92o8FahMl-ayxnOKYQ3I9SQ\",\"token\":\"hlt_eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJqdGkiOiIwMWEyZjYxNS1hNGVkLTc1M2UtYTVhYi1mZmE1MjIyYjM3M2EiLCJhY3RvciI6InVzZXIiLCJ0ZW5hbnRJZCI6ImZlYXR1cmVzIiwicmVhZE9ubHkiOmZhbHNlLCJleHAiOjE3OTk0Mjg1NDR9.kdpg7IzJsscTAdNeS9J21nen-EVUMaqsQQ_OqYiPbaU\",\"svixApplicationId\":\"app_3ObvBBu21qziDPJYLT7fwrpVvZL\"}', 'features\né😀\ncustomer', 1799424943457, 1799424943457);
CREATE TABLE `hooklane_tokens` (
  `id` varchar(36) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `tenant` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `actor` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  KEY `hooklane_tokens_by_tenant` (`tenant`,`actor`),
  KEY `hooklane_tokens_by_expiry` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_tokens (`id`, `tenant`, `actor`, `expires_at`) VALUES ('01a2f615-a4ed-753e-a5ab-ffa5222b373a', 'features', 'user', 1799428544000);
CREATE TABLE `hooklane_transformed_bodies` (
  `delivery_id` bigint NOT NULL,
  `body` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`delivery_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_transformed_bodies (`delivery_id`, `body`) VALUES (11, '{\"wrapped\":{\"text\":\"é😀\"}}');
INSERT INTO hooklane_transformed_bodies (`delivery_id`, `body`) VALUES (13, '{\"wrapped\":{\"text\":\"é😀\"}}');
INSERT INTO hooklane_transformed_bodies (`delivery_id`, `body`) VALUES (15, '{\"wrapped\":{\"text\":\"é😀\"}}');
CREATE TABLE `hooklane_unique_keys` (
  `digest` binary(32) NOT NULL,
  `row_seq` bigint DEFAULT NULL,
  PRIMARY KEY (`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
INSERT INTO hooklane_unique_keys (`digest`, `row_seq`) VALUES (X'1a27a1e8c90635375c10722bd1ef2677b2fa7cd5407f0a9c5249c0154318be3c', 0);
INSERT INTO hooklane_unique_keys (`digest`, `row_seq`) VALUES (X'3ec232951a4630ba5b00d85b43f4993bd2c2c3dcebc2bf28c8659eb4e24628d4', 0);
INSERT INTO hooklane_unique_keys (`digest`, `row_seq`) VALUES (X'79cf941c907eecc6df33147d91f5c040d1f6f6b2511a1052599341b0c4b7f5b6', 23);
INSERT INTO hooklane_unique_keys (`digest`, `row_seq`) VALUES (X'9eb863f7c18365e7fcbc712af47403910ad52b8c1499735d085cbf148848f1a6', 0);
INSERT INTO hooklane_unique_keys (`digest`, `row_seq`) VALUES (X'b8a55156dfde325ed826077c9511f10c0fd1cb8c75cc6cb7ef0067aa8506f43a', 0);
INSERT INTO hooklane_unique_keys (`digest`, `row_seq`) VALUES (X'e2d6b50b941fd558b8fdcf0236ee229bb92444539696f84340c339b703199516', 25);
INSERT INTO hooklane_unique_keys (`digest`, `row_seq`) VALUES (X'ebfab91513afb812f10e641c27cdf9e0ce79d84b0caddc6fa740e257f4125dac', 29);
INSERT INTO hooklane_unique_keys (`digest`, `row_seq`) VALUES (X'ed2ecefbbfdd2bf41e1813ed53ff1ddcf02cda98b4f30d6ad871e532b697aded', 32);
INSERT INTO hooklane_unique_keys (`digest`, `row_seq`) VALUES (X'edc2a84972c68f89b46924011903261e783edbcc9b3418a18c57ef202349354f', 0);
INSERT INTO hooklane_unique_keys (`digest`, `row_seq`) VALUES (X'ef603059c66955ccaa01020ca7031aaf2f3804dbf69e422f42b509a83bb66151', 27);
CREATE TABLE `hooklane_worker_leases` (
  `id` bigint NOT NULL,
  `name` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `started_at` bigint NOT NULL,
  `seen_at` bigint NOT NULL,
  `lease_until` bigint NOT NULL,
  `busy_lanes` int NOT NULL DEFAULT '0',
  `in_flight` int NOT NULL DEFAULT '0',
  `problem` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin,
  PRIMARY KEY (`id`),
  UNIQUE KEY `hooklane_worker_leases_by_key_lock` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin ROW_FORMAT=DYNAMIC;
