import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** HDFS and YARN on loopback. Arguments: a folder for their data, and the file to write their clients' settings to. */
public class Hadoop {
    public static void main(String[] args) throws Exception {
        Configuration own = new Configuration(false);
        own.set("fs.defaultFS", "hdfs://127.0.0.1:18020");
        own.set("hadoop.tmp.dir", args[0]);
        own.set("dfs.replication", "1");
        own.set("yarn.resourcemanager.hostname", "127.0.0.1");
        own.set("yarn.nodemanager.hostname", "127.0.0.1");
        own.set("yarn.nodemanager.local-dirs", args[0] + "/local");
        own.set("yarn.nodemanager.log-dirs", args[0] + "/logs");
        own.set("yarn.nodemanager.resource.memory-mb", "8192");
        own.set("yarn.nodemanager.vmem-check-enabled", "false");
        own.set("yarn.nodemanager.disk-health-checker.enable", "false");
        own.set("yarn.scheduler.capacity.root.queues", "default");
        own.set("yarn.scheduler.capacity.root.default.capacity", "100");
        Configuration all = new YarnConfiguration(new HdfsConfiguration());
        all.addResource(own);
        new MiniDFSCluster.Builder(all, new File(args[0], "dfs")).nameNodePort(18020).build().waitActive();
        for (var service : java.util.List.of(new ResourceManager(), new NodeManager())) {
            service.init(new YarnConfiguration(all));
            service.start();
        }
        try (var out = Files.newOutputStream(Path.of(args[1]))) {
            own.writeXml(out);
        }
        Thread.currentThread().join();
    }
}
