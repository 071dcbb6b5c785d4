import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Runs a script with Kafka's own producer. Each line has a producer's name, a command and its arguments, between tabs. */
public class Produce {
  public static void main(String[] args) throws Exception {
    Map<String, KafkaProducer<String, String>> producers = new HashMap<>();
    for (String line : Files.readAllLines(Path.of(args[1]))) {
      String[] words = line.split("\t");
      KafkaProducer<String, String> producer = producers.get(words[0]);
      switch (words[1]) {
        case "open" -> {
          Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", args[0]));
          for (int at = 2; at < words.length; at += 2) settings.put(words[at], words[at + 1]);
          producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
          if (settings.containsKey("transactional.id")) producer.initTransactions();
          producers.put(words[0], producer);
        }
        case "send" -> producer.send(new ProducerRecord<>(words[2], words[3], words[4]));
        case "flush" -> producer.flush();
        case "begin" -> producer.beginTransaction();
        case "commit" -> producer.commitTransaction();
        case "abort" -> producer.abortTransaction();
        default -> throw new IllegalArgumentException(line);
      }
    }
    producers.values().forEach(KafkaProducer::close);
  }
}
