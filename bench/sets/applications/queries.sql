-- Reports in the forms that four tools send. They imitate each tool's SQL; none was captured.

-- django_by_status
SELECT "shop_order"."status", COUNT("shop_order"."id") AS "count", SUM("shop_order"."total") AS "revenue"
FROM "shop_order" GROUP BY "shop_order"."status" ORDER BY "shop_order"."status" ASC;

-- django_trunc_month
SELECT DATE_TRUNC('month', "shop_order"."created_at" AT TIME ZONE 'America/Chicago') AS "month",
       COUNT("shop_order"."id") AS "orders", AVG("shop_order"."total") AS "average"
FROM "shop_order" WHERE NOT ("shop_order"."status" IN ('cancelled', 'refunded')) GROUP BY 1 ORDER BY 1 ASC;

-- django_aggregate
SELECT COUNT("shop_order"."id") FILTER (WHERE "shop_order"."is_gift") AS "gifts",
       COALESCE(SUM(("shop_order"."total" - COALESCE("shop_order"."discount", 0))), 0) AS "net",
       MAX("shop_order"."created_at") AS "latest"
FROM "shop_order" WHERE "shop_order"."currency" = 'USD';

-- django_json_key
SELECT ("shop_order"."metadata" -> 'source') AS "source", COUNT(DISTINCT "shop_order"."customer_id") AS "buyers"
FROM "shop_order" GROUP BY 1;

-- django_annotate_join
SELECT "shop_customer"."id", "shop_customer"."email", "shop_customer"."name", "shop_customer"."country",
       "shop_customer"."date_joined", SUM("shop_order"."total") AS "spent"
FROM "shop_customer" LEFT OUTER JOIN "shop_order" ON ("shop_customer"."id" = "shop_order"."customer_id")
GROUP BY "shop_customer"."id" ORDER BY 6 DESC, "shop_customer"."id" ASC LIMIT 25;

-- rails_group_count
SELECT COUNT(*) AS "count_all", "tickets"."state" AS "tickets_state", "tickets"."priority" AS "tickets_priority"
FROM "tickets" WHERE "tickets"."deleted_at" IS NULL GROUP BY "tickets"."state", "tickets"."priority";

-- rails_group_by_day
SELECT COUNT(*) AS "count_all",
       DATE_TRUNC('day', "tickets"."created_at"::timestamptz AT TIME ZONE 'Etc/UTC')::date AS "date_trunc_day_tickets_created_at"
FROM "tickets" WHERE "tickets"."deleted_at" IS NULL AND ("tickets"."created_at" IS NOT NULL)
GROUP BY DATE_TRUNC('day', "tickets"."created_at"::timestamptz AT TIME ZONE 'Etc/UTC')::date;

-- rails_average_having
SELECT AVG("tickets"."satisfaction") AS "average_satisfaction", "tickets"."assignee_id" AS "tickets_assignee_id"
FROM "tickets" WHERE "tickets"."assignee_id" IS NOT NULL GROUP BY "tickets"."assignee_id" HAVING (COUNT(*) >= 10);

-- rails_one_account
SELECT SUM("tickets"."replies_count") AS "sum_replies_count", DATE(created_at) AS "date_created_at"
FROM "tickets" WHERE "tickets"."account_id" = 5 AND "tickets"."deleted_at" IS NULL GROUP BY DATE(created_at);

-- rails_time_to_close
SELECT priority, AVG(EXTRACT(EPOCH FROM closed_at - created_at)) AS seconds
FROM "tickets" WHERE "tickets"."closed_at" IS NOT NULL GROUP BY "tickets"."priority";

-- metabase_by_week
SELECT CAST((DATE_TRUNC('week', ("public"."shop_order"."created_at" + INTERVAL '1 day')) + INTERVAL '-1 day') AS date) AS "created_at",
       SUM("public"."shop_order"."total") AS "sum"
FROM "public"."shop_order"
GROUP BY CAST((DATE_TRUNC('week', ("public"."shop_order"."created_at" + INTERVAL '1 day')) + INTERVAL '-1 day') AS date)
ORDER BY CAST((DATE_TRUNC('week', ("public"."shop_order"."created_at" + INTERVAL '1 day')) + INTERVAL '-1 day') AS date) ASC;

-- metabase_binned
SELECT FLOOR(("public"."shop_order"."total" / 125.0)) * 125.0 AS "total", COUNT(*) AS "count"
FROM "public"."shop_order" GROUP BY FLOOR(("public"."shop_order"."total" / 125.0)) * 125.0
ORDER BY FLOOR(("public"."shop_order"."total" / 125.0)) * 125.0 ASC;

-- metabase_share
SELECT CAST(extract(hour from "public"."tickets"."created_at") AS integer) AS "created_at",
       CAST(SUM(CASE WHEN "public"."tickets"."priority" = 'urgent' THEN 1 ELSE 0.0 END) AS float) / COUNT(*) AS "share"
FROM "public"."tickets" GROUP BY CAST(extract(hour from "public"."tickets"."created_at") AS integer)
ORDER BY CAST(extract(hour from "public"."tickets"."created_at") AS integer) ASC;

-- metabase_field_values
SELECT "public"."shop_order"."coupon" AS "coupon" FROM "public"."shop_order"
GROUP BY "public"."shop_order"."coupon" ORDER BY "public"."shop_order"."coupon" ASC LIMIT 1000;

-- metabase_implicit_join
SELECT "shop_customer__via__customer_id"."country" AS "shop_customer__via__customer_id__country",
       COUNT(distinct "public"."shop_order"."customer_id") AS "count", AVG("public"."shop_order"."total") AS "avg"
FROM "public"."shop_order"
LEFT JOIN "public"."shop_customer" AS "shop_customer__via__customer_id"
    ON "public"."shop_order"."customer_id" = "shop_customer__via__customer_id"."id"
WHERE "public"."shop_order"."created_at" >= timestamp with time zone '2025-01-01 00:00:00.000Z'
GROUP BY "shop_customer__via__customer_id"."country" ORDER BY "shop_customer__via__customer_id"."country" ASC;

-- grafana_last_day
SELECT floor(extract(epoch from "time")/300)*300 AS "time", host AS metric, avg(cpu) AS "cpu"
FROM host_metrics WHERE "time" BETWEEN '2025-06-29T00:00:00Z' AND '2025-06-30T00:00:00Z' GROUP BY 1, 2 ORDER BY 1, 2;

-- grafana_last_month
SELECT floor(extract(epoch from "time")/3600)*3600 AS "time", max(cpu) AS "peak", avg(memory) / 1024 / 1024 AS "memory"
FROM host_metrics WHERE "time" BETWEEN '2025-06-01T00:00:00Z' AND '2025-07-01T00:00:00Z'
    AND host IN ('web-1','web-2','web-3','web-4','web-5','web-6') GROUP BY 1 ORDER BY 1;

-- grafana_status_classes
SELECT floor(extract(epoch from ts)/1800)*1800 AS "time", (status / 100)::text || 'xx' AS metric, count(*) AS value
FROM access_log WHERE ts BETWEEN '2025-06-16T00:00:00Z' AND '2025-06-30T00:00:00Z' GROUP BY 1, 2 ORDER BY 1;

-- grafana_top_paths
SELECT method, path, count(*) AS hits, round(avg(latency_ms)) AS latency, count(DISTINCT client) AS clients
FROM access_log WHERE ts BETWEEN '2025-06-01T00:00:00Z' AND '2025-07-01T00:00:00Z' AND path NOT LIKE '/static/%'
GROUP BY method, path ORDER BY hits DESC, method, path LIMIT 20;

-- grafana_percentile
SELECT floor(extract(epoch from ts)/3600)*3600 AS "time", percentile_cont(0.95) WITHIN GROUP (ORDER BY latency_ms) AS p95
FROM access_log WHERE ts BETWEEN '2025-06-23T00:00:00Z' AND '2025-06-30T00:00:00Z' GROUP BY 1 ORDER BY 1;
